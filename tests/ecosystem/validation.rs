//! `#[arg(check = Type::validate)]` with the crates validator and garde.

use schemars::JsonSchema;
use serde::Deserialize;
use test_support::call;
use toolwright::tool;

#[tokio::test]
async fn validator_refuses_what_the_schema_does_not_show() {
    use validator::Validate;

    /// Ship a parcel.
    #[derive(Deserialize, JsonSchema, Validate)]
    struct Parcel {
        #[validate(range(exclusive_min = 0.0, max = 30.0))]
        kilos: f64,
    }
    #[tool]
    async fn ship(#[arg(flatten, check = Parcel::validate)] parcel: Parcel) -> f64 {
        parcel.kilos
    }
    assert_eq!(call(ship_tool(), r#"{"kilos": 3}"#).await.text(), "3.0");
    let refused = call(ship_tool(), r#"{"kilos": -3}"#).await;
    assert!(refused.problems()[0].message().starts_with("kilos: "), "{}", refused.text());
}

#[tokio::test]
async fn garde_refuses_what_the_schema_does_not_show() {
    use garde::Validate;

    #[derive(Deserialize, JsonSchema, Validate)]
    struct Account {
        #[garde(alphanumeric)]
        name: String,
    }
    /// Open an account.
    #[tool]
    async fn open(#[arg(check = Account::validate)] account: Account) -> String {
        account.name
    }
    assert_eq!(call(open_tool(), r#"{"account": {"name": "a1"}}"#).await.text(), "a1");
    let refused = call(open_tool(), r#"{"account": {"name": "a 1"}}"#).await;
    assert_eq!(refused.problems()[0].to_string(), "account: name: not alphanumeric");
}
