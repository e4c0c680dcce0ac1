//! Plans the disks, partitions, RAIDs and volumes of one machine.
