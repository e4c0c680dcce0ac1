//! Warnings about the machines, VMs, ranges and addresses that a killed run has left outside the state.

use fleet::allocations::Leak;
use fleet::{AbandonedRange, label};
use plugin::{Diagnostic, import_block};

pub fn range(AbandonedRange { range, is_resumable }: AbandonedRange) -> Diagnostic {
    let advice = if is_resumable {
        "A maas_iprange with the same arguments takes it over. Otherwise"
    } else {
        "If nothing uses it,"
    };
    let detail = format!(
        "An earlier run asked for the {}, and ended before it was in the state. {advice} delete it \
         in MAAS, or import it:\n\n{}",
        range.label(),
        import_block("maas_iprange", range.id),
    );
    Diagnostic::warning("A killed run left a range", detail)
}

pub fn address(ip: String) -> Diagnostic {
    let detail = format!(
        "An earlier run reserved {ip}, and ended before it was in the state. A maas_ip_address with \
         the same arguments takes it over. Otherwise release it in MAAS, or import it:\n\n{}",
        import_block("maas_ip_address", &ip),
    );
    Diagnostic::warning("A killed run left an address reserved", detail)
}

/// For an address that may as well be somebody else's.
pub fn suspect_address(ip: String) -> Diagnostic {
    let detail = format!(
        "{ip} was reserved after a run began to ask for an address, and that run never got its \
         answer. If nothing uses it, release it in MAAS, or import it:\n\n{}",
        import_block("maas_ip_address", &ip),
    );
    Diagnostic::warning("A killed run may have left an address reserved", detail)
}

pub fn vm(vm: &maas::Machine) -> Diagnostic {
    let detail = format!(
        "An earlier run composed {}, and ended before it was in the state. A maas_vm_host_machine with \
         the same arguments takes it over. Otherwise delete it in MAAS, or import it:\n\n{}",
        label(vm),
        import_block("maas_vm_host_machine", &vm.system_id),
    );
    Diagnostic::warning("A killed run left a VM", detail)
}

pub fn machine(leak: Leak) -> Diagnostic {
    match leak {
        Leak::Unreleased(machine) => {
            let detail = format!(
                "An earlier run ended while it gave back {}, which is {}. Its resource finishes \
                 that if its arguments are the same as then. If they have changed, check the \
                 machine's links and release it in MAAS.",
                label(&machine),
                machine.status,
            );
            Diagnostic::warning("A killed run left a machine unreleased", detail)
        }
        Leak::Allocated(machine) => {
            let detail = format!(
                "An earlier run allocated {}, which is {}, and ended before it was in the state. \
                 Its resource takes it over if its arguments are the same as then. If they have \
                 changed, release the machine in MAAS, or import it once it is Deployed:\n\n{}",
                label(&machine),
                machine.status,
                import_block("maas_instance", &machine.system_id),
            );
            Diagnostic::warning("A killed run left a machine allocated", detail)
        }
    }
}
