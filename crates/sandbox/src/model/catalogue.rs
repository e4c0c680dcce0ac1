//! The server models that commissioning can find, and which machine is which.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Model {
    /// Two equal disks, and whatever NICs the machine was registered with.
    #[default]
    Default,
    Storage,
    Compute,
    Legacy,
}

/// Decides the model of a machine when it is first commissioned.
#[derive(Clone, Default, Serialize)]
pub struct ModelChoices {
    pub default: Model,
    /// By MAC address, hostname, or the start of a hostname and `*`.
    pub hosts: BTreeMap<String, Model>,
}

pub struct Spec {
    pub cores: u32,
    pub memory: u32,
    /// By name. The first is the one that it boots from.
    pub ports: &'static [(&'static str, Card)],
    /// By name, which is the order in which MAAS numbers them.
    pub drives: &'static [(&'static str, Drive)],
}

pub struct Card {
    pub vendor: &'static str,
    pub product: &'static str,
    /// In Mbit/s.
    pub speed: u32,
    pub sriov_max_vf: u32,
}

pub struct Drive {
    pub model: &'static str,
    pub size: u64,
    pub block_size: u64,
    /// MAAS has no tag for NVMe: such a disk is an `ssd` that is not `sata`.
    pub tags: &'static [&'static str],
    pub serial_prefix: &'static str,
    /// What udev puts before the model and the serial in `/dev/disk/by-id`.
    pub bus: &'static str,
}

const INTEL_1G: Card = Card {
    vendor: "Intel Corporation",
    product: "I350 Gigabit Network Connection",
    speed: 1_000,
    sriov_max_vf: 0,
};
const BROADCOM_1G: Card = Card {
    vendor: "Broadcom Inc. and subsidiaries",
    product: "NetXtreme BCM5720 Gigabit Ethernet PCIe",
    speed: 1_000,
    sriov_max_vf: 0,
};
const INTEL_10G: Card = Card {
    vendor: "Intel Corporation",
    product: "Ethernet Controller X710 for 10GbE SFP+",
    speed: 10_000,
    sriov_max_vf: 64,
};
const INTEL_25G: Card = Card {
    vendor: "Intel Corporation",
    product: "Ethernet Controller E810-XXV for SFP",
    speed: 25_000,
    sriov_max_vf: 128,
};
const MELLANOX_25G: Card = Card {
    vendor: "Mellanox Technologies",
    product: "MT27800 Family [ConnectX-5]",
    speed: 25_000,
    sriov_max_vf: 8,
};

const NVME_960G: Drive = Drive {
    model: "SAMSUNG MZQL2960HCJR-00A07",
    size: 960_197_124_096,
    block_size: 512,
    tags: &["ssd"],
    serial_prefix: "S64FNE0",
    bus: "nvme",
};
const NVME_3840G: Drive = Drive {
    model: "SAMSUNG MZQL23T8HCLS-00A07",
    size: 3_840_755_982_336,
    serial_prefix: "S64HNE0",
    ..NVME_960G
};
const SSD_480G: Drive = Drive {
    model: "INTEL SSDSC2KB480G8",
    size: 480_103_981_056,
    block_size: 4096,
    tags: &["ssd", "sata"],
    serial_prefix: "PHYF",
    bus: "ata",
};
const HDD_2T: Drive = Drive {
    model: "ST2000NM0055-1V4104",
    size: 2_000_398_934_016,
    block_size: 512,
    tags: &["rotary", "7200rpm", "sata"],
    serial_prefix: "ZC2",
    bus: "ata",
};
const HDD_16T: Drive = Drive {
    model: "ST16000NM001G-2KK103",
    size: 16_000_900_661_248,
    block_size: 4096,
    serial_prefix: "ZL2",
    ..HDD_2T
};

const STORAGE: Spec = Spec {
    cores: 32,
    memory: 131_072,
    ports: &[
        ("eno1", INTEL_1G),
        ("eno2", INTEL_1G),
        ("ens1f0np0", MELLANOX_25G),
        ("ens1f1np1", MELLANOX_25G),
    ],
    drives: &[
        ("nvme0n1", NVME_3840G),
        ("sda", SSD_480G),
        ("sdb", SSD_480G),
        ("sdc", HDD_16T),
        ("sdd", HDD_16T),
        ("sde", HDD_16T),
        ("sdf", HDD_16T),
    ],
};
const COMPUTE: Spec = Spec {
    cores: 64,
    memory: 524_288,
    ports: &[
        ("eno1", BROADCOM_1G),
        ("eno2", BROADCOM_1G),
        ("ens2f0", INTEL_25G),
        ("ens2f1", INTEL_25G),
    ],
    drives: &[("nvme0n1", NVME_960G), ("nvme1n1", NVME_960G), ("nvme2n1", NVME_3840G)],
};
const LEGACY: Spec = Spec {
    cores: 16,
    memory: 65_536,
    ports: &[("eno1", BROADCOM_1G), ("enp4s0f0", INTEL_10G), ("enp4s0f1", INTEL_10G)],
    drives: &[("sda", HDD_2T), ("sdb", HDD_2T), ("sdc", SSD_480G)],
};

impl Model {
    /// The default model has no fixed parts.
    pub fn spec(self) -> Option<&'static Spec> {
        match self {
            Self::Default => None,
            Self::Storage => Some(&STORAGE),
            Self::Compute => Some(&COMPUTE),
            Self::Legacy => Some(&LEGACY),
        }
    }
}
