use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_sigv4::{
    http_request::{SignableBody, SignableRequest, SigningSettings, sign},
    sign::v4::SigningParams,
};
use toolwright::Model;

pub fn signed(model: Model, region: &'static str, aws: SharedCredentialsProvider) -> Model {
    model.credentials(move |request| {
        let aws = aws.clone();
        async move {
            let identity = aws.provide_credentials().await?.into();
            let params = SigningParams::builder()
                .identity(&identity)
                .region(region)
                .name("bedrock")
                .time(std::time::SystemTime::now())
                .settings(SigningSettings::default())
                .build()?;
            let body = SignableBody::Bytes(request.body());
            let signable =
                SignableRequest::new(request.method(), request.url(), [].into_iter(), body)?;
            let (signature, _) = sign(signable, &params.into())?.into_parts();
            let headers =
                signature.headers().map(|(name, value)| (name.to_owned(), value.to_owned()));
            Ok(Vec::from_iter(headers))
        }
    })
}
