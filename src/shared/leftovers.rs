//! Warnings about the ranges and addresses that a killed run has left outside the state.

use fleet::AbandonedRange;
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
