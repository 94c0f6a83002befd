//! The manual. Begin with [the first steps](start), and read the rest as you need it.

macro_rules! guides {
    ($($name:ident $path:literal)*) => {$(
        #[doc = toolwright_macros::__guide!($path)]
        pub mod $name {}
    )*};
}

guides! {
    agents "docs/agents.md"
    architecture "docs/architecture.md"
    chat "docs/chat.md"
    clouds "docs/clouds.md"
    command_line "docs/command-line.md"
    example_tools "docs/example-tools.md"
    genai "addons/genai/README.md"
    glossary "docs/glossary.md"
    many_users "docs/many-users.md"
    mcp "docs/mcp.md"
    own_client "docs/own-client.md"
    own_loop "docs/own-loop.md"
    performance "docs/performance.md"
    providers "docs/providers.md"
    rig "addons/rig/README.md"
    secrets "docs/secrets.md"
    start "docs/start.md"
    store "docs/store.md"
    temporal "docs/temporal.md"
    testing "docs/testing.md"
    types "docs/types.md"
    vercel "docs/vercel.md"
    wire_forms "docs/wire-forms.md"
}
