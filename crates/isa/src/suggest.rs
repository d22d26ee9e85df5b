//! Suggestions for misspelt names.

/// The end of an error message: "; did you mean `x`?" for the closest of `known`, or nothing.
pub fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LONGEST_NAME: usize = 64;
    if typed.len() > LONGEST_NAME {
        return String::new();
    }
    let typed = typed.to_ascii_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::osa_distance(&typed, &name.to_ascii_lowercase()), name))
        .filter(|&(distance, _)| distance <= (typed.len() / 3).max(1))
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, name)| format!("; did you mean `{name}`?"))
        .unwrap_or_default()
}
