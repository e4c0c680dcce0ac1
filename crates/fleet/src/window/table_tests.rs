//! Runs the table against MAAS's rules, from every state.

use super::*;

const BOTH: [bool; 2] = [false, true];

fn every_state() -> Vec<WindowFacts> {
    let mut states = Vec::new();
    for status in Status::known().chain([Status::Other(23)]) {
        for owner in [Owner::Kept, Owner::Regainable, Owner::Lost, Owner::Other] {
            for os in [Os::Kept, Os::Never, Os::Cleared, Os::Other] {
                states.extend((0..16).map(|bits| {
                    let [locked, manual, power_saved, foreign_reason] =
                        [1, 2, 4, 8].map(|bit| bits & bit != 0);
                    WindowFacts { status, locked, owner, manual, power_saved, os, foreign_reason }
                }));
            }
        }
    }
    states
}

/// A machine as MAAS treats it. Panics at anything that would harm it or that MAAS would refuse.
struct Model {
    facts: WindowFacts,
    hidden_status: Status,
    updates: usize,
}

impl Model {
    fn enter(&mut self, status: Status) {
        assert_ne!(status, Status::Ready, "{:?} became allocatable", self.facts);
        if self.facts.status != Status::Testing {
            self.hidden_status = self.facts.status;
        }
        self.facts.status = status;
    }

    fn deployed_if(&mut self, condition: bool) {
        self.enter(if condition { Status::Deployed } else { Status::Ready });
    }

    fn apply(&mut self, step: Step) {
        let facts = self.facts;
        assert!(!facts.locked, "{step:?} on a locked machine");
        match step {
            Step::MarkFixed => {
                assert_eq!(facts.status, Status::Broken);
                self.deployed_if(self.hidden_status == Status::Deployed);
                self.facts.os = if facts.os == Os::Never { Os::Never } else { Os::Cleared };
            }
            Step::Test => {
                assert!(facts.manual, "test power-cycles {facts:?}");
                assert_eq!((facts.status, facts.owner), (Status::Deployed, Owner::Regainable));
                self.enter(Status::Testing);
                self.facts.owner = Owner::Kept;
            }
            Step::Abort => {
                assert!(facts.manual, "abort powers off {facts:?}");
                assert_eq!(facts.status, Status::Testing);
                self.enter(self.hidden_status);
            }
            Step::OverrideFailedTesting => {
                assert_eq!(facts.status, Status::FailedTesting);
                self.deployed_if(matches!(facts.os, Os::Kept | Os::Other));
            }
            Step::Update { os, power } => {
                assert!(os || power != Power::Keep, "an empty update");
                self.updates += 1;
                if os {
                    assert_eq!((facts.status, facts.os), (Status::Deployed, Os::Cleared));
                    self.facts.os = Os::Kept;
                }
                match power {
                    Power::Keep => {}
                    Power::Detach => (self.facts.manual, self.facts.power_saved) = (true, true),
                    Power::Restore => {
                        assert!(facts.manual && facts.power_saved, "overwrote {facts:?}");
                        let risky = [Status::Testing, Status::Broken];
                        assert!(!risky.contains(&facts.status), "restored early in {facts:?}");
                        self.facts.manual = false;
                    }
                }
            }
            Step::Done | Step::Stop(_) => unreachable!(),
        }
    }

    /// Follows the table from `facts`, which a window reached from Deployed.
    fn close(facts: WindowFacts) -> (Step, Self) {
        let mut model = Self { facts, hidden_status: Status::Deployed, updates: 0 };
        for _ in 0..7 {
            match next(model.facts) {
                end @ (Step::Done | Step::Stop(_)) => return (end, model),
                step => model.apply(step),
            }
        }
        panic!("no end from {facts:?}");
    }
}

#[test]
fn every_state_ends_without_harm_and_done_owes_nothing() {
    for start in every_state() {
        let (end, Model { facts, updates, .. }) = Model::close(start);
        assert!(updates <= 2, "{updates} updates from {start:?}");
        if end == Step::Done {
            assert!(!(facts.manual && facts.power_saved), "{start:?} left the BMC detached");
            let open = [Status::Testing, Status::FailedTesting, Status::Broken];
            assert!(!open.contains(&facts.status), "{start:?} was left open");
            if facts.status == Status::Deployed && facts.owner != Owner::Other {
                assert_eq!(facts.owner, Owner::Kept, "{start:?}");
                assert_ne!(facts.os, Os::Cleared, "{start:?}");
            }
        } else {
            assert_eq!(facts, start, "stopped halfway");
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
    let left = every_state().into_iter().filter(|facts| {
        !facts.locked
            && !facts.foreign_reason
            && reachable.iter().any(|(status, owners, systems, manual)| {
                facts.status == *status
                    && owners.contains(&facts.owner)
                    && systems.contains(&facts.os)
                    && manual.contains(&facts.manual)
            })
    });
    let ends: Vec<_> =
        left.map(Model::close).map(|(end, model)| (end, model.facts.status)).collect();
    assert_eq!(ends, vec![(Step::Done, Status::Deployed); 46]);
}

#[test]
fn a_machine_that_may_have_been_released_is_never_moved() {
    for facts in every_state() {
        let released = matches!(facts.os, Os::Cleared | Os::Other) || facts.owner == Owner::Other;
        let doubtful = match facts.status {
            Status::Broken => released || facts.foreign_reason,
            Status::Testing | Status::FailedTesting => released,
            _ => false,
        };
        if doubtful {
            assert_eq!(next(facts), Step::Stop(Doubt::Meddled), "{facts:?}");
        }
    }
}
