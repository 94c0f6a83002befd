//! A loopback HTTP server that can misbehave at any byte.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    net::TcpSocket,
};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{ServerConfig, crypto::aws_lc_rs::default_provider, pki_types::PrivateKeyDer},
};

#[derive(Clone, Debug)]
pub struct Request {
    pub target: String,
    pub headers: HashMap<String, String>,
    pub text: String,
    pub json: Value,
}

#[derive(Clone)]
pub struct Answer {
    pub head: String,
    pub body: Vec<u8>,
    pub then: Then,
}

#[derive(Clone, Copy)]
pub enum Then {
    Close,
    Stall,
    Repeat(&'static str),
    Drip(&'static str),
}

impl Answer {
    pub fn ok(body: impl Into<String>) -> Self {
        Self::status(200, "", body)
    }

    pub fn status(status: u16, headers: &str, body: impl Into<String>) -> Self {
        let head = format!("HTTP/1.1 {status} X\r\nconnection: close\r\n{headers}\r\n");
        Self { head, body: body.into().into_bytes(), then: Then::Close }
    }

    pub fn bytes(body: Vec<u8>) -> Self {
        Self { body, ..Self::ok("") }
    }

    pub fn nothing() -> Self {
        Self { head: String::new(), body: Vec::new(), then: Then::Close }
    }

    pub fn then(self, then: Then) -> Self {
        Self { then, ..self }
    }
}

type Respond = dyn Fn(usize, &Request) -> Answer + Send + Sync;

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn new(respond: impl Fn(usize, &Request) -> Answer + Send + Sync + 'static) -> Self {
        Self::start(Arc::new(respond), None)
    }

    /// Gives these answers in order, and the last one ever after.
    pub fn answering(answers: impl IntoIterator<Item = Answer>) -> Self {
        let answers: Vec<_> = answers.into_iter().collect();
        Self::new(move |number, _| answers[number.min(answers.len() - 1)].clone())
    }

    /// A server with a self-signed certificate, and that certificate as PEM.
    pub fn with_tls(
        respond: impl Fn(usize, &Request) -> Answer + Send + Sync + 'static,
    ) -> (Self, String) {
        let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = PrivateKeyDer::try_from(issued.signing_key.serialize_der()).unwrap();
        let config = ServerConfig::builder_with_provider(Arc::new(default_provider()))
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![issued.cert.der().clone()], key);
        let encoded = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, issued.cert.der());
        let pem = format!("-----BEGIN CERTIFICATE-----\n{encoded}\n-----END CERTIFICATE-----\n");
        (Self::start(Arc::new(respond), Some(Arc::new(config.unwrap()).into())), pem)
    }

    fn start(respond: Arc<Respond>, tls: Option<TlsAcceptor>) -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let listener = socket.listen(2048).unwrap();
        let url = format!(
            "http{}://{}",
            if tls.is_some() { "s" } else { "" },
            listener.local_addr().unwrap()
        );
        let requests = Arc::<Mutex<Vec<Request>>>::default();
        let seen = requests.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let (respond, seen, tls) = (respond.clone(), seen.clone(), tls.clone());
                tokio::spawn(async move {
                    match tls {
                        Some(tls) => serve(tls.accept(stream).await?, &*respond, &seen).await,
                        None => serve(stream, &*respond, &seen).await,
                    }
                });
            }
        });
        Self { url, requests }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

async fn serve(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    respond: &Respond,
    seen: &Mutex<Vec<Request>>,
) -> std::io::Result<()> {
    let mut stream = BufReader::new(stream);
    let mut head = String::new();
    while stream.read_line(&mut head).await? > 2 {}
    let pairs = head.lines().filter_map(|line| line.split_once(": "));
    let headers: HashMap<_, _> =
        pairs.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let mut body =
        vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    stream.read_exact(&mut body).await?;
    let text = String::from_utf8(body).unwrap();
    let target = head.split(' ').nth(1).unwrap_or_default().to_owned();
    let request =
        Request { target, headers, json: serde_json::from_str(&text).unwrap_or_default(), text };
    let answer = {
        let mut seen = seen.lock().unwrap();
        seen.push(request.clone());
        respond(seen.len() - 1, &request)
    };
    stream.write_all(&[answer.head.into_bytes(), answer.body].concat()).await?;
    loop {
        match answer.then {
            Then::Close => return stream.shutdown().await,
            Then::Stall => std::future::pending().await,
            Then::Repeat(text) => stream.write_all(text.repeat(1000).as_bytes()).await?,
            Then::Drip(text) => {
                stream.write_all(text.as_bytes()).await?;
                tokio::time::sleep(std::time::Duration::from_millis(5)).await;
            }
        }
    }
}
