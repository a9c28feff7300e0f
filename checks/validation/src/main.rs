//! Regenerates the pages of `docs/validation`, with their plots and figures. Arguments select pages by name.
//! The exit status is 1 if any figure is outside its bounds.

use std::process::ExitCode;

use throng_validation::page::{Page, Result};

fn main() -> Result<ExitCode> {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    let all = throng_validation::pages();
    if let Some(unknown) = wanted.iter().find(|name| all.iter().all(|(known, _)| known != name)) {
        let names: Vec<&str> = all.iter().map(|&(name, _)| name).collect();
        eprintln!("there is no page {unknown:?}; there are: {}", names.join(", "));
        return Ok(ExitCode::from(2));
    }
    let mut all_hold = true;
    for (name, section) in all {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            let mut page = Page::new(name)?;
            section(&mut page)?;
            all_hold &= page.finish()?;
        }
    }
    Ok(if all_hold { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
