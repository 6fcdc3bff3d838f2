# PID 1 of the node. It prepares the node's namespaces, and then only reaps orphans.
set -eu
cd "$(dirname "$0")"

# containerd, CNI and the kubelet use hard-coded paths, which two nodes must not share.
mount -t tmpfs tmpfs /run
for dir in /var/log /var/lib/kubelet /var/lib/cni; do
	mkdir -p "$dir" ".$dir"
	mount --bind ".$dir" "$dir"
done

# Shadow the sysctls that the kubelet would otherwise change for the whole host with files that have its expected
# values.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
	kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
	file=$(mktemp -p /run)
	echo "${setting#*=}" >"$file"
	mount --bind "$file" "/proc/sys/${setting%=*}"
done
mount --make-rshared /

if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
	mkdir -p /sys/fs/cgroup/{{.Slot.GetName}}
else
	for hierarchy in /sys/fs/cgroup/*; do mkdir -p "$hierarchy/{{.Slot.GetName}}"; done
fi

# There is no default route, so nothing leaves the subnet.
ip link set lo up
ip address add {{.ServiceIP}}/32 dev lo
# Set a fixed MAC address: otherwise the bridge uses that of a port, which changes when pods are added or removed.
ip link add bridge0 address 02:00:00:00:00:01 type bridge
ip address add {{.Slot.GetNodeIP}}/{{.Slot.GetSubnet.Bits}} dev bridge0
ip link set bridge0 name {{.Slot.GetName}}-pods up

while :; do sleep 86400; done
