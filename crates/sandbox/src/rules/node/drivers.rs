//! MAAS's power drivers and the settings that each takes.

use crate::model::{Driver, Setting};

const fn optional(name: &'static str) -> Setting {
    let (required, secret, per_node) = (false, false, false);
    Setting { name, label: name, required, secret, per_node, default: "", choices: &[] }
}

const fn required(name: &'static str) -> Setting {
    Setting { required: true, ..optional(name) }
}

impl Setting {
    const fn label(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    const fn secret(self) -> Self {
        Self { secret: true, ..self }
    }

    const fn per_node(self) -> Self {
        Self { per_node: true, ..self }
    }

    const fn or(self, default: &'static str) -> Self {
        Self { default, ..self }
    }

    const fn one_of(self, choices: &'static [&'static str]) -> Self {
        Self { choices, ..self }
    }
}

const ADDRESS: Setting = required("power_address").label("Power address");
const USER: Setting = optional("power_user");
const PASSWORD: Setting = optional("power_pass").secret();
const REQUIRED_USER: Setting = required("power_user");
const REQUIRED_PASSWORD: Setting = required("power_pass").secret();
const PORT: Setting = optional("power_port");
const VERIFY_SSL: Setting = required("power_verify_ssl").one_of(&["n", "y"]).or("n");
const OUTLET: Setting = required("node_outlet").per_node();
const DELAY: Setting = optional("power_on_delay").or("5");

/// A driver whose BMC controls one machine, as opposed to a chassis.
const fn single(name: &'static str, settings: &'static [Setting]) -> Driver {
    Driver { name, chassis: false, settings }
}

const fn chassis(name: &'static str, settings: &'static [Setting]) -> Driver {
    Driver { name, chassis: true, settings }
}

pub const IPMI: Driver = single(
    "ipmi",
    &[
        required("power_driver").label("Power driver").one_of(&["LAN", "LAN_2_0"]).or("LAN_2_0"),
        optional("power_boot_type")
            .label("Power boot type")
            .one_of(&["auto", "legacy", "efi"])
            .or("auto"),
        ADDRESS.label("IP address"),
        USER,
        PASSWORD,
        optional("k_g").secret(),
        optional("cipher_suite_id")
            .label("Cipher Suite ID")
            .one_of(&["17", "3", "", "8", "12"])
            .or("3"),
        optional("privilege_level")
            .label("Privilege Level")
            .one_of(&["USER", "OPERATOR", "ADMIN"])
            .or("OPERATOR"),
        optional("workaround_flags").or("opensesspriv"),
        optional("mac_address").per_node(),
        optional("power_off_mode").label("Power off mode").one_of(&["soft", "hard"]).or("hard"),
    ],
);

pub const ALL: &[Driver] = &[
    IPMI,
    single("manual", &[]),
    single("amt", &[USER.or("admin"), PASSWORD, optional("port").or("16993"), ADDRESS]),
    single("openbmc", &[ADDRESS, REQUIRED_USER, REQUIRED_PASSWORD]),
    single(
        "webhook",
        &[
            required("power_on_uri"),
            required("power_off_uri"),
            required("power_query_uri"),
            required("power_on_regex").or(r"status.*\:.*running"),
            required("power_off_regex").or(r"status.*\:.*stopped"),
            USER,
            PASSWORD,
            optional("power_token").secret(),
            VERIFY_SSL,
        ],
    ),
    single("wedge", &[ADDRESS, USER, PASSWORD]),
    chassis("apc", &[ADDRESS, OUTLET, DELAY, optional("pdu_type").or("RPDU")]),
    chassis("dli", &[required("outlet_id").per_node(), ADDRESS, USER, PASSWORD]),
    chassis("eaton", &[ADDRESS, OUTLET, DELAY]),
    chassis(
        "hmc",
        &[ADDRESS, USER, PASSWORD, required("server_name").per_node(), required("lpar").per_node()],
    ),
    chassis(
        "hmcz",
        &[
            ADDRESS,
            REQUIRED_USER,
            REQUIRED_PASSWORD,
            required("power_partition_name").per_node(),
            VERIFY_SSL.or("y"),
        ],
    ),
    chassis(
        "lxd",
        &[
            ADDRESS.label("LXD address"),
            required("instance_name").label("Instance name").per_node(),
            required("project").or("default"),
            optional("password").secret(),
            optional("certificate"),
            optional("key").secret(),
        ],
    ),
    chassis("moonshot", &[ADDRESS, USER, PASSWORD, required("power_hwaddress").per_node()]),
    chassis("mscm", &[ADDRESS, USER, PASSWORD, required("node_id").per_node()]),
    chassis("msftocs", &[ADDRESS, PORT, USER, PASSWORD, required("blade_id").per_node()]),
    chassis(
        "nova",
        &[
            required("nova_id").per_node(),
            required("os_tenantname"),
            required("os_username"),
            required("os_password").secret(),
            required("os_authurl"),
        ],
    ),
    chassis(
        "proxmox",
        &[
            ADDRESS,
            REQUIRED_USER,
            PASSWORD,
            optional("power_token_name"),
            optional("power_token_secret").secret(),
            required("power_vm_name").per_node(),
            VERIFY_SSL,
        ],
    ),
    chassis("raritan", &[ADDRESS, OUTLET, DELAY]),
    chassis("recs_box", &[required("node_id").per_node(), ADDRESS, PORT, USER, PASSWORD]),
    chassis(
        "redfish",
        &[
            ADDRESS.label("Redfish address"),
            REQUIRED_USER.label("Redfish user"),
            REQUIRED_PASSWORD.label("Redfish password"),
            optional("node_id").per_node(),
        ],
    ),
    chassis(
        "sm15k",
        &[
            required("system_id").per_node(),
            ADDRESS,
            USER,
            PASSWORD,
            required("power_control").or("ipmi"),
        ],
    ),
    chassis("ucsm", &[required("uuid").per_node(), ADDRESS, USER, PASSWORD]),
    chassis(
        "virsh",
        &[ADDRESS.label("Address"), PASSWORD, required("power_id").label("Virsh VM ID").per_node()],
    ),
    chassis(
        "vmware",
        &[
            optional("power_vm_name").per_node(),
            optional("power_uuid").per_node(),
            ADDRESS,
            REQUIRED_USER,
            REQUIRED_PASSWORD,
            PORT,
            optional("power_protocol"),
        ],
    ),
];
