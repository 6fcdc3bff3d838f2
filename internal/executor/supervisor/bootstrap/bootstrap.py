# The arguments are the shared directory and the interpreter's command.
import sys
# With -c, a file such as types.py in the working directory would shadow the standard library.
sys.path = [directory for directory in sys.path if directory]
import os, signal, time
signal.signal(signal.SIGTERM, lambda *_: os._exit(143))
runner = sys.argv[1] + "/sluice-runner"
while not os.path.exists(runner):
    time.sleep(0.01)
pid, env = 0, os.environ
if os.path.exists("/proc/self/environ"):
    pid, env = os.fork(), {}
    # The child blocks until the supervisor kills it.
    while pid == 0:
        signal.pause()
os.execve(runner, [runner, "supervise", str(pid)] + sys.argv[1:], env)
