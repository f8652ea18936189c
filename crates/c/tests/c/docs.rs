//! The code in the manual compiles and runs.

use std::fs;
use std::process::Command;

use crate::build;

/// Builds the page's blocks in one language as one program, and returns what it prints.
fn run_blocks(language: &str) -> String {
    let page = fs::read_to_string("../../docs/c.md").unwrap();
    let blocks = page.split("```").skip(1).step_by(2);
    let code = blocks.filter_map(|block| block.split_once('\n'));
    let code = code.filter(|(tag, _)| tag.trim() == language);

    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join(format!("manual.{language}"));
    fs::write(&source, String::from_iter(code.map(|(_, code)| code))).unwrap();
    let program = build::program(&source, folder.path(), &[]);
    build::output(Command::new(program).current_dir(&folder))
}

#[test]
fn the_c_in_the_manual_runs() {
    assert_eq!(run_blocks("c"), "Corvus has 90 health\n");
}

#[test]
fn the_cpp_in_the_manual_runs() {
    assert_eq!(run_blocks("cpp"), "3 keys\n");
}
