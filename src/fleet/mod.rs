//! What many machines share: lookups, the poller, locks and the edit window.
