//! For each misuse in `fail/`, the nearest program that compiles.

#![allow(dead_code)]

mod no_description {
    use toolwright::tool;

    #[tool(description = "Act.")]
    async fn act() {}
}

mod no_deserialize {
    use toolwright::tool;

    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Point {
        x: u8,
    }

    /// Act.
    #[tool]
    async fn act(_at: Point) {}
}

mod no_json_schema {
    use toolwright::tool;

    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Point {
        x: u8,
    }

    /// Act.
    #[tool]
    async fn act(_at: Vec<Point>) {}
}

mod state_not_marked {
    use toolwright::tool;

    struct Point {
        x: u8,
    }

    /// Act.
    #[tool]
    async fn act(#[state] _at: &Point) {}
}

mod unsendable_result {
    use toolwright::tool;

    #[derive(serde::Serialize)]
    struct Point {
        x: u8,
    }

    /// Act.
    #[tool]
    async fn act() -> Result<Point, String> {
        Ok(Point { x: 1 })
    }
}

mod error_without_display {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act() -> Result<u8, String> {
        Ok(1)
    }
}

mod future_not_send {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act() {
        let shared = std::sync::Arc::new(1);
        async {}.await;
        drop(shared);
    }
}

mod pattern {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act(#[arg(rename = "at")] (_x, _y): (u8, u8)) {}
}

mod self_outside_impl {
    use toolwright::tool;

    struct Tools;

    #[tool]
    impl Tools {
        /// Act.
        #[tool]
        async fn act(&self) {}
    }
}

mod mutable_self {
    use toolwright::tool;

    struct Tools;

    #[tool]
    impl Tools {
        /// Act.
        #[tool]
        async fn act(self: &std::sync::Arc<Self>) {}
    }
}

mod mutable_state {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act(#[state] _count: &std::sync::Mutex<u8>) {}
}

mod unknown_option {
    use toolwright::tool;

    /// Act.
    #[tool(exclusive, tags = ["a"])]
    async fn act() {}
}

mod misspelt_option {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act(#[arg(max_len = 1)] _value: String) {}
}

mod repeated_option {
    use toolwright::tool;

    /// Act.
    #[tool(confirm, read_only)]
    async fn act() {}
}

mod invalid_name {
    use toolwright::tool;

    /// Act.
    #[tool(name = "a-b")]
    async fn act() {}
}

mod repeated_parameter {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act(_a: u8, #[arg(rename = "b")] _b: u8) {}
}

mod default_of_wrong_type {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act(#[arg(default = 1)] _value: u8) {}
}

mod text_default_for_number {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act(#[arg(default = "1")] _value: std::path::PathBuf) {}
}

mod min_above_max {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act(#[arg(min = -1, max = 5)] _value: i8) {}
}

mod bound_on_string {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act(#[arg(min_len = 1)] _value: String) {}
}

mod pattern_on_number {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act(#[arg(pattern = "a")] _value: Option<&str>) {}
}

mod default_on_option {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act(#[arg(default)] _value: u8) {}
}

mod invalid_regex {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act(#[arg(pattern = "(a)")] _value: String) {}
}

mod unknown_format {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act(#[arg(format = "date-time")] _value: String) {}
}

mod invalid_duration {
    use toolwright::tool;

    /// Act.
    #[tool(timeout = "1.5s")]
    async fn act() {}
}

mod unknown_return_type {
    use toolwright::tool;

    /// Act.
    #[tool]
    fn act() -> String {
        std::process::exit(0)
    }
}

mod adapter_of_wrong_type {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act(#[arg(with = toolwright::with::Seconds)] _wait: std::time::Duration) {}
}

mod exclusive_bound_on_string {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act(#[arg(exclusive_min = 0)] _value: f64) {}
}

mod multiple_of_on_string {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act(#[arg(multiple_of = 5)] _value: u8) {}
}

mod multiple_of_zero {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act(#[arg(multiple_of = 0.5)] _value: f64) {}
}

mod empty_exclusive_range {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act(#[arg(min = 1, exclusive_max = 2)] _value: f64) {}
}

mod alias_taken {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act(a: u8, #[arg(alias = "c")] b: u8) -> u8 {
        a + b
    }
}

mod example_without_value {
    use toolwright::tool;

    /// Act.
    #[tool(example = {"_n": 1})]
    async fn act(_n: u8) {}
}

mod result_limit_not_a_number {
    use toolwright::tool;

    /// Act.
    #[tool(max_result_bytes = 8 << 10)]
    async fn act() {}
}

mod rule_in_quotes {
    use toolwright::tool;

    /// Act.
    #[tool(confirm_if = is_risky)]
    async fn act() {}

    fn is_risky() -> bool {
        true
    }
}

mod rule_with_confirm {
    use toolwright::tool;

    /// Act.
    #[tool(confirm)]
    async fn act() {}
}

mod rule_of_wrong_type {
    use toolwright::tool;

    /// Act.
    #[tool(confirm_if = is_risky)]
    async fn act(_cents: u32) {}

    fn is_risky(cents: u32) -> bool {
        cents > 9
    }
}

mod rule_without_a_parameter {
    use toolwright::tool;

    /// Act.
    #[tool(confirm_if = is_risky)]
    async fn act(_cents: u32, _to: &str) {}

    fn is_risky(cents: u32, _: &str) -> bool {
        cents > 9
    }
}

mod preview_without_text {
    use toolwright::tool;

    /// Act.
    #[tool(confirm, preview = describe)]
    async fn act() {}

    fn describe() -> &'static str {
        "Act."
    }
}

mod option_under_another_cfg {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act(#[cfg_attr(all(), arg(max = 9))] _n: u8) {}
}

mod async_fn_in_trait {
    use toolwright::tool;

    #[tool]
    #[async_trait::async_trait]
    trait Tools {
        /// Act.
        #[tool]
        async fn act(&self);
    }
}

mod trait_future_not_send {
    use toolwright::tool;

    #[tool]
    trait Tools {
        /// Act.
        #[tool]
        fn act(&self) -> impl Future<Output = ()> + Send;
    }
}

mod trait_without_tool {
    use toolwright::tool;

    #[tool]
    trait Tools {
        /// Act.
        #[tool]
        fn act(&self);
    }
}

mod generic_method {
    use toolwright::tool;

    struct Tools<S>(S);

    #[tool]
    impl<S: Send + Sync + 'static> Tools<S> {
        /// Act.
        #[tool]
        fn act(&self, #[state] _store: &S) {}
    }
}

mod associated_function_outside_impl {
    use toolwright::tool;

    struct Tools;

    #[tool]
    impl Tools {
        /// Act.
        #[tool]
        async fn act() {}
    }
}

mod method_from_macro {
    use toolwright::tool;

    struct Tools;

    macro_rules! block {
        () => {
            #[tool]
            impl Tools {
                /// Act.
                #[tool]
                async fn act(&self) {}
            }
        };
    }

    block!();
}

mod rule_names_no_parameter {
    use toolwright::tool;

    /// Act.
    #[tool(confirm_if = is_real(dry_run))]
    async fn act(force: bool, dry_run: bool) -> bool {
        force && dry_run
    }

    fn is_real(dry_run: bool) -> bool {
        !dry_run
    }
}

mod rule_by_position {
    use toolwright::tool;

    /// Act.
    #[tool(confirm_if = is_real(dry_run))]
    async fn act(force: bool, dry_run: bool) -> bool {
        force && dry_run
    }

    fn is_real(dry_run: bool) -> bool {
        !dry_run
    }
}

mod tool_on_trait_and_impl {
    use toolwright::tool;

    #[tool]
    trait Bank {
        /// Pay.
        #[tool(confirm)]
        fn pay(&self);
    }

    struct Local;

    impl Bank for Local {
        fn pay(&self) {}
    }
}

mod function_in_registry {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act() {}

    fn build() {
        toolwright::Registry::new([act_tool()]).unwrap();
    }
}

mod description_option {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act(
        /// A city.
        _city: String,
    ) {
    }
}

mod timeout_without_unit {
    use toolwright::tool;

    /// Act.
    #[tool(timeout = "30s")]
    async fn act() {}
}

mod state_not_sync {
    use toolwright::tool;

    struct Counter(std::sync::Mutex<u8>);

    /// Act.
    #[tool]
    fn act(#[state] _counter: &Counter) {}
}

mod async_state_not_sync {
    use toolwright::tool;

    struct Counter(std::sync::Mutex<u8>);

    /// Act.
    #[tool]
    async fn act(#[state] _counter: &Counter) {}
}

mod generic {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act<T: Clone>(#[arg(as = u8)] _first: T, _second: T) {}
}

mod impl_trait {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act(_values: impl IntoIterator<Item = impl AsRef<str>>) {}
}

mod nested_borrow {
    use toolwright::tool;

    /// Act.
    #[tool]
    async fn act(_names: &[Vec<&str>]) {}
}

mod check_without_result {
    use toolwright::tool;

    fn is_even(number: u8) -> Result<(), &'static str> {
        number.is_multiple_of(2).then_some(()).ok_or("it is odd")
    }

    /// Act.
    #[tool]
    async fn act(#[arg(check = is_even)] _count: u8) {}
}

mod check_of_wrong_type {
    use toolwright::tool;

    fn is_known(_name: &str) -> Result<(), String> {
        Ok(())
    }

    /// Act.
    #[tool]
    async fn act(#[arg(check = is_known)] _name: String) {}
}

mod unsendable_item {
    use toolwright::tool;

    #[derive(serde::Serialize)]
    struct Row;

    /// Act.
    #[tool]
    async fn act() -> impl Iterator<Item = Row> {
        [Row].into_iter()
    }
}

mod guard_names_no_parameter {
    use toolwright::tool;

    /// Pay.
    #[tool(guard = may_pay(euros))]
    async fn pay(euros: u32) -> u32 {
        euros
    }

    fn may_pay(_euros: u32) -> toolwright::Permission {
        toolwright::Permission::Ask
    }
}

mod guard_gives_bool {
    use toolwright::tool;

    /// Pay.
    #[tool(guard = may_pay)]
    async fn pay(_euros: u32) {}

    async fn may_pay(_euros: u32) -> toolwright::Permission {
        toolwright::Permission::Allow
    }
}

mod guard_of_wrong_type {
    use toolwright::tool;

    /// Pay.
    #[tool(guard = may_pay)]
    async fn pay(_euros: u32) {}

    fn may_pay(_euros: u32) -> toolwright::Permission {
        toolwright::Permission::Ask
    }
}

mod rule_gives_permission {
    use toolwright::tool;

    /// Pay.
    #[tool(guard = may_pay)]
    async fn pay() {}

    fn may_pay() -> toolwright::Permission {
        toolwright::Permission::Ask
    }
}

mod choices_of_wrong_type {
    use toolwright::tool;

    /// Pay.
    #[tool]
    async fn pay(#[arg(choices = accounts)] _account: u32) {}

    fn accounts() -> Vec<(u32, String)> {
        Vec::new()
    }
}

mod choices_are_no_list {
    use toolwright::tool;

    /// Pay.
    #[tool]
    async fn pay(#[arg(choices = accounts)] _account: u32) {}

    fn accounts() -> [u32; 1] {
        [7]
    }
}

mod choices_name_no_state {
    use toolwright::tool;

    /// Pay.
    #[tool]
    async fn pay(#[arg(choices = accounts(user))] account: u32, #[state] user: &u32) -> u32 {
        account + user
    }

    fn accounts(user: &u32) -> [u32; 1] {
        [*user]
    }
}

mod choices_take_an_argument {
    use toolwright::tool;

    /// Pay.
    #[tool]
    async fn pay(#[arg(choices = accounts(bank))] account: u32, #[state] bank: &u32) -> u32 {
        account + bank
    }

    fn accounts(bank: &u32) -> [u32; 1] {
        [*bank]
    }
}

mod choices_take_other_state {
    use toolwright::tool;

    /// Pay.
    #[tool]
    async fn pay(#[arg(choices = accounts(user))] account: u32, #[state] user: &u32) -> u32 {
        account + user
    }

    fn accounts(_user: &u32) -> [u32; 1] {
        [7]
    }
}

mod grounded_bool {
    use toolwright::tool;

    /// Send.
    #[tool]
    async fn send(#[arg(grounded)] _to: Vec<String>) {}
}

mod choices_from_a_method_call {
    use toolwright::{Choice, tool};

    type Accounts = Vec<u32>;

    /// Pay.
    #[tool]
    async fn pay(
        #[arg(choices = Vec::clone(accounts))] _from: Accounts,
        #[arg(choices = named)] _to: u32,
        #[state] accounts: &Accounts,
    ) {
    }

    fn named(_: &Accounts) -> Vec<Choice> {
        vec![(7, "Taxes").into()]
    }
}
