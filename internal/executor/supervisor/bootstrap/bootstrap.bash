# The arguments are the shared directory and the interpreter's command.
trap 'exit 143' TERM
# A read from an idle pipe waits without starting a process, and returns over 128 at its timeout. Bash 3 needs sleep.
if [ -r /proc/self/environ ]; then exec 9<> <(:); fi
until [ -e "$1/sluice-runner" ]; do
  read -rt 0.01 -u 9 _sl_line 2>/dev/null
  [ $? -gt 128 ] || sleep 0.01
done
exec 9<&-
[ -r /proc/self/environ ] || exec "$1/sluice-runner" supervise 0 "$@"
# The subshell blocks in opening the FIFO until the supervisor kills it.
: <"$1/frame" &
exec -c "$1/sluice-runner" supervise $! "$@"
