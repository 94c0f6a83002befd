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
use tokio_rustls::TlsAcceptor;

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
    pub body: String,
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
        Self { head, body: body.into(), then: Then::Close }
    }

    pub fn nothing() -> Self {
        Self { head: String::new(), body: String::new(), then: Then::Close }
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

    pub fn start(respond: Arc<Respond>, tls: Option<TlsAcceptor>) -> Self {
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
    stream.write_all((answer.head + &answer.body).as_bytes()).await?;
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
