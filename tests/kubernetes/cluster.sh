#!/bin/bash
# cluster.sh FOLDER COMMAND...: runs the command beside a Kubernetes cluster of two nodes, with cluster DNS.
#
# Start it as the first process of new network, mount and PID namespaces. The cluster then has no route out, changes
# none of the machine's settings, and ends with the command. Each node has a network, a containerd and a kubelet of its
# own. FOLDER holds images.tar, and gets the logs. The Kubernetes programs, etcd and CoreDNS are on the PATH.
set -euo pipefail
CONTROL=10.99.0.1
NODES=(1 2)
folder=$1
cd "$folder"
export KUBECONFIG=$folder/kubeconfig

background() { "${@:2}" >"$1.log" 2>&1 & }
patiently() {
    for _ in $(seq 360); do "$@" >/dev/null 2>&1 && return; sleep 0.5; done
    "$@"
}
route_to_pods() {
    for other in "${NODES[@]}"; do
        [ "$other" = "$1" ] || ip route add "10.244.$other.0/24" via "10.99.0.1$other"
    done
    echo 1 >/proc/sys/net/ipv4/ip_forward
}

node() {
    local n=$1 name=node-$1
    mkdir -p "$name"/{lib,log,cni,etc}
    mount -t tmpfs tmpfs /run
    mount --bind "$name/lib" /var/lib
    mount --bind "$name/log" /var/log
    hostname "$name"
    ip link set lo up
    ip address add "10.99.0.1$n/24" dev eth0
    ip link set eth0 up
    ip route add default via $CONTROL
    route_to_pods "$n"
    cat >"$name/cni/pods.conflist" <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "ptp",
  "ipam": {"type": "host-local", "subnet": "10.244.$n.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}
END
    cat >"$name/containerd.toml" <<END
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "docker.io/library/hallwatch-test-pause:1"
restrict_oom_score_adj = true
disable_apparmor = true
cni = {bin_dir = "/usr/lib/cni", conf_dir = "$folder/$name/cni"}
END
    cat >"$name/kubelet.yaml" <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
failCgroupV1: false
failSwapOn: false
featureGates: {KubeletInUserNamespace: true}
evictionHard: {memory.available: 100Mi}
imageGCHighThresholdPercent: 100
localStorageCapacityIsolation: false
volumePluginDir: /var/lib/volume-plugins
clusterDNS: [$CONTROL]
clusterDomain: cluster.local
resolvConf: ""
END
    background "$name/containerd" containerd --config "$name/containerd.toml"
    patiently ctr version
    ctr --namespace k8s.io images import images.tar >/dev/null
    patiently kubectl get --raw /readyz
    # Told the pods' range, it masquerades our own calls to a Service, so that a pod on the other node answers by this one.
    background "$name/proxy" kube-proxy --kubeconfig kubeconfig --cluster-cidr 10.244.0.0/16 --conntrack-max-per-core 0 \
        --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0
    exec kubelet --config "$name/kubelet.yaml" --kubeconfig kubeconfig --node-ip "10.99.0.1$n"
}
if [ "$2" = --node ]; then node "$3"; fi

[ $$ = 1 ] || { echo "Run this under: unshare --net --mount --pid --fork --mount-proc" >&2; exit 2; }
mount -t tmpfs tmpfs /run
for part in vm kernel; do mount --bind -o ro /proc/sys/$part /proc/sys/$part; done
for wanted in kernel/panic=10 kernel/panic_on_oops=1 vm/overcommit_memory=1; do # The kubelet insists on seeing these.
    echo "${wanted#*=}" >"/run/$(basename "$wanted")"
    mount --bind "/run/$(basename "$wanted")" "/proc/sys/${wanted%=*}"
done
ip link set lo up
ip link add nodes type bridge
ip address add $CONTROL/24 dev nodes
ip link set nodes up
route_to_pods none
ip route add default via "10.99.0.1${NODES[0]}" # So that a Service's address can be reached from here.

token=$(openssl rand -hex 16)
echo "$token,admin,admin,system:masters" >tokens.csv
openssl genrsa -out accounts.key 2048 2>/dev/null
cat >kubeconfig <<END
apiVersion: v1
kind: Config
clusters: [{name: test, cluster: {server: "https://$CONTROL:6443", certificate-authority: $folder/pki/apiserver.crt}}]
users: [{name: admin, user: {token: "$token"}}]
contexts: [{name: test, context: {cluster: test, user: admin}}]
current-context: test
END
chmod 600 kubeconfig
background etcd etcd --data-dir /run/etcd --unsafe-no-fsync
background apiserver kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir pki --advertise-address $CONTROL \
    --token-auth-file tokens.csv --authorization-mode RBAC --service-cluster-ip-range 10.96.0.0/24 \
    --service-account-key-file accounts.key --service-account-signing-key-file accounts.key \
    --service-account-issuer https://kubernetes.default.svc --kubelet-preferred-address-types InternalIP
for n in "${NODES[@]}"; do
    ip netns add "node-$n"
    ip link add "node-$n" type veth peer name eth0 netns "node-$n"
    ip link set "node-$n" master nodes up
    background "node-$n" nsenter --net="/run/netns/node-$n" unshare --mount --uts \
        sh -c 'mount --make-rshared / && exec "$@"' sh "$0" "$folder" --node "$n"
done
patiently kubectl get --raw /readyz
background controllers kube-controller-manager --kubeconfig kubeconfig --leader-elect=false --secure-port 0 \
    --service-account-private-key-file accounts.key --root-ca-file pki/apiserver.crt
background scheduler kube-scheduler --kubeconfig kubeconfig --leader-elect=false --secure-port 0
printf '.:53 {\n bind %s\n kubernetes cluster.local {\n  kubeconfig %s test\n }\n}\n' $CONTROL "$KUBECONFIG" >Corefile
background dns coredns -conf Corefile
patiently kubectl wait --for condition=Ready "${NODES[@]/#/node/node-}"
cd "$OLDPWD"
"${@:2}"
