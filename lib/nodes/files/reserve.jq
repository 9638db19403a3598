# What the kubelet keeps from pods on a machine with $cpus and $kibibytes, given the settings.
def tiers($amount; $steps):
  reduce $steps[] as [$size, $share] ({left: $amount, sum: 0};
    ([.left, $size] | min) as $part | {left: (.left - $part), sum: (.sum + $part * $share)})
  | .sum | floor;

($kibibytes / 1024) as $memory
| tiers($cpus * 1000; [[1000, 0.06], [1000, 0.01], [2000, 0.005], [1e9, 0.0025]]) as $millicores
| tiers($memory; [[4096, 0.25], [4096, 0.2], [8192, 0.1], [1e9, 0.06]]) as $bySize
# The kubelet and containerd grow with the number of pods, not with the machine.
| (255 + 11 * (.kubelet.maxPods // 110)) as $byPods
| {
  kubeReserved: {cpu: "\($millicores)m", memory: "\([$bySize, $byPods] | min)Mi", "ephemeral-storage": "1Gi"},
  evictionHard: {"memory.available": "\([100, ([$memory / 50, 1024] | min)] | max | floor)Mi"},
  mergeDefaultEvictionSettings: true
}
