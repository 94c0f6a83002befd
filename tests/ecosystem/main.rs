//! Tests with crates that are too heavy for the suite: AWS's signer and OpenTelemetry.

mod sigv4;
mod spans;
mod validation;

use aws_credential_types::{Credentials, provider::SharedCredentialsProvider};
use serde_json::json;
use test_support::{
    pipe, provider, python, registry,
    server::{Answer, Server},
};
use toolwright::{Agent, Conversation, Format, Model};

#[tokio::test]
#[ignore = "needs botocore"]
async fn botocore_computes_the_same_signature_for_what_arrived() {
    let server = Server::answering([Answer::ok(provider::saying(Format::Converse, "Hi"))]);
    let keys = SharedCredentialsProvider::new(Credentials::new(
        "test-id",
        "test-secret",
        None,
        None,
        "test",
    ));
    let model = Model::bedrock("eu-west-1", "arn:aws:bedrock:eu-west-1:1:inference-profile/m:0")
        .base_url(&server.url);
    Agent::new(sigv4::signed(model, "eu-west-1", keys), registry([]))
        .run(&mut Conversation::new(), "Hé")
        .await
        .unwrap();
    let request = server.requests().remove(0);
    let arrived = json!({"url": format!("{}{}", server.url, request.target), "date": request.headers["x-amz-date"], "body": request.text});
    let signature = pipe(&mut python("sign_request.py"), &arrived.to_string());
    assert_eq!(
        request.headers["authorization"].split_once("Signature=").unwrap().1,
        signature.trim()
    );
}

#[test]
fn the_docs_show_the_signer_that_is_tested() {
    assert!(include_str!("../../docs/clouds.md").contains(include_str!("sigv4.rs")));
}
