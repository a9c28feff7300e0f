//! Tries mutants without a build for each, which would take minutes. Each is woven into a copy of the
//! kernel behind a switch, and is given only the tests that reach its function. `.ci/mutants` runs it.

mod trial;
mod weave;

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;
use trial::Trials;
use weave::Mutant;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "usage: throng-mutants COPY EVERY FIRST [PART_OF_NAME...] < list.json";
/// Errors of this kind come from the weaving: two closures cannot be one `impl Trait`, and a `const fn`
/// cannot read the switch.
const UNWOVEN: [&str; 3] = ["no two closures", "in constant functions", "opaque type"];
/// The tests of components and systems are left out, being slow to build and about other code.
const TESTS: &str = "-p throng -p throng-hunt --lib --test allocation --test behaviour \
                     --test demand_and_saves --test memory --test vehicles --test world --test hunt";

/// Runs cargo in the copy, and gives its messages.
fn cargo(copy: &Path, arguments: &str) -> Outcome<(bool, Vec<Value>)> {
    let mut command = Command::new("cargo");
    command.args(arguments.split_whitespace()).args(["-q", "--locked", "--message-format=json"]);
    let output = command.current_dir(copy).stderr(Stdio::null()).output()?;
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    Ok((output.status.success(), messages.collect::<Result<_, _>>()?))
}

/// Weaves in every mutant that compiles, and gives those, and how many could not be woven.
fn weave_viable(copy: &Path, mutants: &[Mutant]) -> Outcome<(BTreeSet<usize>, usize)> {
    let mut viable: BTreeSet<usize> =
        (0..mutants.len()).filter(|&it| mutants[it].can_be_woven()).collect();
    let mut unwoven = mutants.len() - viable.len();
    loop {
        let places = weave::write(copy, mutants, &viable)?;
        let (has_passed, messages) = cargo(copy, "check -p throng")?;
        if has_passed {
            return Ok((viable, unwoven));
        }
        let before = viable.len();
        let errors = messages.iter().map(|it| &it["message"]).filter(|it| it["level"] == "error");
        for error in errors.clone() {
            let is_unwoven = UNWOVEN.iter().any(|it| error["rendered"].to_string().contains(it));
            for number in places.blamed_by(error) {
                unwoven += usize::from(viable.remove(&number) && is_unwoven);
            }
        }
        if viable.len() == before {
            let rendered: String = errors.filter_map(|it| it["rendered"].as_str()).collect();
            return Err(format!("no mutant is to blame for this:\n{rendered}").into());
        }
    }
}

fn main() -> Outcome {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [copy, every, first, names @ ..] = &arguments[..] else { return Err(USAGE.into()) };
    let (copy, every, first) = (Path::new(copy), every.parse::<usize>()?.max(1), first.parse()?);
    let mutants: Vec<Mutant> = serde_json::from_reader(std::io::stdin().lock())?;
    let (viable, unwoven) = weave_viable(copy, &mutants)?;
    println!(
        "Of {} mutants {} are viable, and {unwoven} cannot be woven in.",
        mutants.len(),
        viable.len()
    );

    let (has_passed, built) = cargo(copy, &format!("test --no-run {TESTS}"))?;
    if !has_passed {
        return Err(format!("the tests in {} do not build", copy.display()).into());
    }
    let mut trials = Trials::survey(&built, &copy.canonicalize()?.join("reached"))?;
    let is_named = |&&number: &&usize| {
        names.is_empty() || names.iter().any(|it| mutants[number].name.contains(it))
    };
    let (mut tried, mut caught) = (0, 0);
    for &number in viable.iter().filter(is_named).skip(first).step_by(every) {
        let (name, catcher) = (&mutants[number].name, trials.catcher(number)?);
        (tried, caught) = (tried + 1, caught + u32::from(catcher.is_some()));
        match catcher {
            Some(test) => println!("caught  {name}: {test}"),
            None => println!("MISSED  {name}"),
        }
    }
    println!("{caught} of {tried} were caught.");
    Ok(())
}
