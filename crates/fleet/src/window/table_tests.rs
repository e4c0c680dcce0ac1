//! Runs the table against MAAS's rules, from every state.

use super::*;

const BOTH: [bool; 2] = [false, true];

fn every_state() -> Vec<Seen> {
    let mut states = Vec::new();
    for status in Status::KNOWN.iter().map(|known| known.0).chain([Status::Other(23)]) {
        for owner in [Owner::Kept, Owner::Regainable, Owner::Lost, Owner::Other] {
            for os in [Os::Kept, Os::Never, Os::Cleared, Os::Other] {
                states.extend((0..16).map(|bits| {
                    let [locked, manual, power_saved, foreign_reason] =
                        [1, 2, 4, 8].map(|bit| bits & bit != 0);
                    Seen { status, locked, owner, manual, power_saved, os, foreign_reason }
                }));
            }
        }
    }
    states
}

/// A machine as MAAS treats it. Panics at anything that would harm it or that MAAS would refuse.
struct Model {
    seen: Seen,
    hidden_status: Status,
    updates: usize,
}

impl Model {
    fn enter(&mut self, status: Status) {
        assert_ne!(status, Status::Ready, "{:?} became allocatable", self.seen);
        if self.seen.status != Status::Testing {
            self.hidden_status = self.seen.status;
        }
        self.seen.status = status;
    }

    fn deployed_if(&mut self, condition: bool) {
        self.enter(if condition { Status::Deployed } else { Status::Ready });
    }

    fn apply(&mut self, step: Step) {
        let seen = self.seen;
        assert!(!seen.locked, "{step:?} on a locked machine");
        match step {
            Step::MarkFixed => {
                assert_eq!(seen.status, Status::Broken);
                self.deployed_if(self.hidden_status == Status::Deployed);
                self.seen.os = if seen.os == Os::Never { Os::Never } else { Os::Cleared };
            }
            Step::Test => {
                assert!(seen.manual, "test power-cycles {seen:?}");
                assert_eq!((seen.status, seen.owner), (Status::Deployed, Owner::Regainable));
                self.enter(Status::Testing);
                self.seen.owner = Owner::Kept;
            }
            Step::Abort => {
                assert!(seen.manual, "abort powers off {seen:?}");
                assert_eq!(seen.status, Status::Testing);
                self.enter(self.hidden_status);
            }
            Step::OverrideFailedTesting => {
                assert_eq!(seen.status, Status::FailedTesting);
                self.deployed_if(matches!(seen.os, Os::Kept | Os::Other));
            }
            Step::Update { os, power } => {
                assert!(os || power != Power::Keep, "an empty update");
                self.updates += 1;
                if os {
                    assert_eq!((seen.status, seen.os), (Status::Deployed, Os::Cleared));
                    self.seen.os = Os::Kept;
                }
                match power {
                    Power::Keep => {}
                    Power::Detach => (self.seen.manual, self.seen.power_saved) = (true, true),
                    Power::Restore => {
                        assert!(seen.manual && seen.power_saved, "overwrote {seen:?}");
                        let risky = [Status::Testing, Status::Broken];
                        assert!(!risky.contains(&seen.status), "restored early in {seen:?}");
                        self.seen.manual = false;
                    }
                }
            }
            Step::Done | Step::Stop(_) => unreachable!(),
        }
    }

    /// Follows the table from `seen`, which a window reached from Deployed.
    fn close(seen: Seen) -> (Step, Self) {
        let mut model = Self { seen, hidden_status: Status::Deployed, updates: 0 };
        for _ in 0..7 {
            match next(model.seen) {
                end @ (Step::Done | Step::Stop(_)) => return (end, model),
                step => model.apply(step),
            }
        }
        panic!("no end from {seen:?}");
    }
}

#[test]
fn every_state_ends_without_harm_and_done_owes_nothing() {
    for start in every_state() {
        let (end, Model { seen, updates, .. }) = Model::close(start);
        assert!(updates <= 2, "{updates} updates from {start:?}");
        if end == Step::Done {
            assert!(!(seen.manual && seen.power_saved), "{start:?} left the BMC detached");
            let open = [Status::Testing, Status::FailedTesting, Status::Broken];
            assert!(!open.contains(&seen.status), "{start:?} was left open");
            if seen.status == Status::Deployed && seen.owner != Owner::Other {
                assert_eq!(seen.owner, Owner::Kept, "{start:?}");
                assert_ne!(seen.os, Os::Cleared, "{start:?}");
            }
        } else {
            assert_eq!(seen, start, "stopped halfway");
        }
    }
}

#[test]
fn every_state_that_a_kill_can_leave_is_recovered() {
    let kept = &[Owner::Kept][..];
    let either = &[Owner::Kept, Owner::Regainable][..];
    let reachable = [
        (Status::Deployed, either, &[Os::Kept, Os::Never, Os::Cleared][..], &BOTH[..]),
        (Status::Testing, kept, &[Os::Kept, Os::Never], &[true]),
        (Status::FailedTesting, kept, &[Os::Kept], &[true]),
        (Status::Broken, either, &[Os::Kept, Os::Never], &BOTH),
    ];
    let left = every_state().into_iter().filter(|seen| {
        !seen.locked
            && !seen.foreign_reason
            && reachable.iter().any(|(status, owners, systems, manual)| {
                seen.status == *status
                    && owners.contains(&seen.owner)
                    && systems.contains(&seen.os)
                    && manual.contains(&seen.manual)
            })
    });
    let ends: Vec<_> =
        left.map(Model::close).map(|(end, model)| (end, model.seen.status)).collect();
    assert_eq!(ends, vec![(Step::Done, Status::Deployed); 46]);
}

#[test]
fn a_machine_that_may_have_been_released_is_never_moved() {
    for seen in every_state() {
        let released = matches!(seen.os, Os::Cleared | Os::Other) || seen.owner == Owner::Other;
        let doubtful = match seen.status {
            Status::Broken => released || seen.foreign_reason,
            Status::Testing | Status::FailedTesting => released,
            _ => false,
        };
        if doubtful {
            assert_eq!(next(seen), Step::Stop(Doubt::Meddled), "{seen:?}");
        }
    }
}
