//! Edits of running hosts, and what becomes of their windows when things go wrong.

mod editing;
mod faults;
mod putting_back;
mod recovery;
mod site;

/// Makes a test for each MAAS version out of a function that takes the version.
macro_rules! on_both_versions {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn maas_3_7() {
                super::$test("3.7");
            }

            #[test]
            fn maas_3_4() {
                super::$test("3.4");
            }
        }
    )*};
}
use on_both_versions;
