//! What passes a limit is refused by name, with little memory. The benchmark `limits` times the same inputs.

use crate::inputs::INPUTS;

#[test]
fn input_past_a_limit_is_refused_and_usual_input_is_not() {
    let mut failures = Vec::new();
    for input in INPUTS {
        let past = input.excessive.map(|(size, words)| (input.prepare(size)(), words));
        // Settings that are refused leave the defaults, with a warning.
        let least = i32::from(input.name != "settings");
        let wrong = past.filter(|(it, words)| {
            it.status.is_none_or(|status| !(least..=2).contains(&status)) || !format!("{it:?}").contains(words)
        });
        let usual = input.usual.map(|size| input.prepare(size)()).filter(|it| it.status != Some(0));
        failures.extend(
            wrong
                .map(|it| it.0)
                .into_iter()
                .chain(usual)
                .map(|it| format!("{}: {:?}, {}", input.name, it.status, it.stderr)),
        );
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
