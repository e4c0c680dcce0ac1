//! The mistakes that the compiler finds in what the derives write.
//!
//! The cases avoid errors that list traits or quote the standard library, since that text differs
//! between compilers.

#[test]
fn mistakes_in_a_declaration_do_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
