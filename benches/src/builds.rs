//! Compile times and dependency counts of generated programs.

use std::{collections::HashSet, fs, path::Path, process::Command, time::Instant};

use anyhow::{Result, ensure};

use crate::timing::median;

struct Library {
    name: &'static str,
    dependency: &'static str,
    /// One tool, in which `N` stands for its number.
    tool: &'static str,
    entry: &'static str,
    program: &'static str,
}

const LIBRARIES: [Library; 3] = [
    Library {
        name: "toolwright",
        dependency: concat!("toolwright.path = '", env!("CARGO_MANIFEST_DIR"), "/../runtime'"),
        tool: "/// Act.\n#[toolwright::tool] async fn actN(city: String, days: u32, place: PlaceN) -> String { format!(\"{city}{days}BODY{}\", place.name) }",
        entry: "actN_tool(),",
        program: "TOOLS fn main() { println!(\"{:?}\", toolwright::Registry::new([ENTRIES])); }",
    },
    Library {
        name: "rig",
        dependency: "rig = { version = '=0.46.0', default-features = false, features = ['agent', 'derive'] }",
        tool: "/// Act.\n#[rig::rig_tool] async fn actN(city: String, days: u32, place: PlaceN) -> Result<String, rig::tool::ToolExecutionError> { Ok(format!(\"{city}{days}BODY{}\", place.name)) }",
        entry: "set.add_tool(ActN);",
        program: "TOOLS fn main() { let mut set = rig::tool::ToolSet::default(); ENTRIES println!(\"{}\", set.tool_definitions().len()); }",
    },
    Library {
        name: "rmcp",
        dependency: "rmcp = { version = '=3.16.0', default-features = false, features = ['server', 'macros'] }",
        tool: "#[derive(serde::Deserialize, schemars::JsonSchema)] struct GivenN { city: String, days: u32, place: PlaceN }",
        entry: "#[rmcp::tool(description = \"Act.\")] async fn actN(&self, Parameters(GivenN { city, days, place }): Parameters<GivenN>) -> String { format!(\"{city}{days}BODY{}\", place.name) }",
        program: "use rmcp::handler::server::wrapper::Parameters; struct Tools; TOOLS #[rmcp::tool_router] impl Tools { ENTRIES } fn main() { println!(\"{}\", Tools::tool_router().list_all().len()); }",
    },
];

impl Library {
    fn write(&self, folder: &Path, tools: usize, edit: usize) -> Result<()> {
        let each = |text: &str| {
            (0..tools).map(|at| text.replace('N', &at.to_string()) + "\n").collect::<String>()
        };
        // A type for each tool, so that no library gains from sharing one signature's code.
        let place =
            "#[derive(serde::Deserialize, schemars::JsonSchema)] struct PlaceN { name: String }";
        let program = self.program.replace("ENTRIES", &each(self.entry));
        let program = program.replace("TOOLS", &(each(place) + &each(self.tool)));
        // The edit is to the first tool's body.
        Ok(fs::write(folder.join("src/main.rs"), program.replacen("BODY", &edit.to_string(), 1))?)
    }
}

fn cargo(folder: &Path, arguments: &[&str]) -> Result<(f64, String)> {
    let start = Instant::now();
    let output = Command::new(env!("CARGO"))
        .args(arguments)
        .current_dir(folder)
        .env_remove("CARGO_TARGET_DIR")
        .output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok((start.elapsed().as_secs_f64(), String::from_utf8(output.stdout)?))
}

pub fn report() -> Result<()> {
    let root = tempfile::tempdir()?;
    let build = |library: &Library, tools, edit| {
        let folder = root.path().join(library.name);
        library.write(&folder, tools, edit)?;
        anyhow::Ok(cargo(&folder, &["build", "--ignore-rust-version"])?.0)
    };
    let mut crates = Vec::new();
    for library in &LIBRARIES {
        let folder = root.path().join(library.name);
        let shared = "schemars = '1'\nserde = { version = '1', features = ['derive'] }";
        // Cargo would compile our path dependency incrementally, unlike one from git or a registry.
        let profile = "[profile.dev.package.'*']\nincremental = false";
        let manifest = format!(
            "[package]\nname = 'program'\nedition = '2024'\n{profile}\n[dependencies]\n{shared}\n{}",
            library.dependency
        );
        fs::create_dir_all(folder.join("src"))?;
        fs::write(folder.join("Cargo.toml"), manifest)?;
        fs::copy(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.lock"), folder.join("Cargo.lock"))?;
        library.write(&folder, 1, 0)?;
        // This also downloads, which must not be timed.
        let (_, tree) = cargo(&folder, &["tree", "--edges=normal,build", "--prefix=none"])?;
        crates.push(
            tree.lines()
                .skip(1)
                .map(|line| line.trim_end_matches(" (*)"))
                .collect::<HashSet<_>>()
                .len(),
        );
    }
    let [mut clean, mut rebuilds] = [const { [const { Vec::new() }; 3] }; 2];
    for _ in 0..3 {
        for (library, times) in LIBRARIES.iter().zip(&mut clean) {
            cargo(&root.path().join(library.name), &["clean"])?;
            times.push(build(library, 1, 0)?);
        }
    }
    for library in &LIBRARIES {
        build(library, 100, 0)?;
    }
    for edit in 1..=5 {
        for (library, times) in LIBRARIES.iter().zip(&mut rebuilds) {
            times.push(build(library, 100, edit)?);
        }
    }
    let row = |seconds: &[f64]| {
        seconds
            .iter()
            .map(|own| format!(" {own:.1} s ({:.2}) |", own / seconds[2]))
            .collect::<String>()
    };
    println!("| Building (and the ratio to rmcp) | toolwright | rig | rmcp |\n|---|---|---|---|");
    println!("| Crates in the tree | {} | {} | {} |", crates[0], crates[1], crates[2]);
    println!("| Clean debug build, one tool |{}", row(&clean.map(median)));
    println!("| Rebuild after an edit to one of 100 tools |{}", row(&rebuilds.map(median)));
    Ok(())
}
