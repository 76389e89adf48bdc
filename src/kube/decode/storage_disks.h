#pragma once

#include "kube/decode/reader.h"
#include "model/volume.h"

// The disks of Kubernetes' in-tree plug-ins, for which CSI drivers now stand in.
namespace bellows {

// The provisioner itself, unless it is one of those plug-ins.
Symbol driver_for(const Symbol& provisioner);

// From a pod's VolumeSource.
void read_inline_disks(const Reader& source, std::vector<InlineDisk>& disks);

// From a PersistentVolumeSource, once the volume has its labels and affinity.
void read_in_tree_disk(const Reader& source, Volume& volume);

}  // namespace bellows
