//! Puts a page of the repository into toolwright's rustdoc, with links that work there.

use std::{env, fs, path::Path};

/// `path` starts at the repository's root. A packaged crate has no such file.
pub fn page(path: &str) -> String {
    let runtime = env::var("CARGO_MANIFEST_DIR").unwrap_or_default();
    match fs::read_to_string(Path::new(&runtime).join("..").join(path)) {
        Ok(markdown) => relink(&markdown),
        Err(_) => format!("This guide is `{path}` in the repository."),
    }
}

fn relink(mut markdown: &str) -> String {
    let mut page = String::new();
    while let Some((before, rest)) = markdown.split_once("](")
        && let Some((target, after)) = rest.split_once(')')
    {
        match (target_in_rustdoc(target), before.rsplit_once('[')) {
            (None, Some((prose, label))) => page.extend([prose.trim_end_matches('!'), label]),
            (moved, _) => page.extend([before, "](", moved.as_deref().unwrap_or(target), ")"]),
        }
        markdown = after;
    }
    page + markdown
}

/// `None` for a file that the rustdoc does not have, such as an example.
fn target_in_rustdoc(target: &str) -> Option<String> {
    if target.starts_with('#') || target.starts_with("https://") {
        return Some(target.to_owned());
    }
    let (file, anchor) = target.split_once(".md")?;
    Some(match file.trim_end_matches("/README").rsplit('/').next()? {
        "tool" => format!("../../attr.tool.html{anchor}"),
        name => format!("../{}/index.html{anchor}", name.replace('-', "_")),
    })
}

#[cfg(test)]
mod tests {
    use super::relink;

    #[test]
    fn a_link_leads_to_its_guide_or_becomes_text() {
        assert_eq!(
            relink("[A](own-loop.md#b), [B](#c), [C](../addons/rig/README.md), ![D](d.png)."),
            "[A](../own_loop/index.html#b), [B](#c), [C](../rig/index.html), D."
        );
    }
}
