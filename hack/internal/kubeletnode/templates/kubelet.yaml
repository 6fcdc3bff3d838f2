apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
tlsCertFile: {{printf "%q" .Cert}}
tlsPrivateKeyFile: {{printf "%q" .Key}}
authentication:
  x509: {clientCAFile: {{printf "%q" .CA}}}
  webhook: {enabled: false}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
cgroupRoot: /{{.Slot.GetName}}
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0
makeIPTablesUtilChains: false
volumePluginDir: /var/lib/kubelet/volume-plugins
# No DNS server listens here, so lookups fail immediately. Without clusterDNS, every pod would get a warning Event.
clusterDNS: [{{.Slot.GetNodeIP}}]
resolvConf: ""
maxPods: 500
kubeAPIQPS: 500
kubeAPIBurst: 500
# By default, a volume that exceeds its sizeLimit is detected only after a minute.
volumeStatsAggPeriod: 10s
# Disable disk eviction and image GC: the disk is shared with the host, and images cannot be pulled again.
evictionHard: {memory.available: 100Mi}
imageGCHighThresholdPercent: 100
