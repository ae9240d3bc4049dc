//! Messages, calls and clients past the server's capacity.

use futures_util::future::join_all;
use mcp_runtime::{
    http::Http,
    testing::{Client, Era},
};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};

use crate::{support::*, web::*};

/// Each with its status over HTTP, its JSON-RPC code, and a part of its message.
fn unfit_messages() -> Vec<(Vec<u8>, u16, i64, &'static str)> {
    let call = |value: String| {
        let message = stateless("tools/call", json!({"name": "echo", "arguments": {"anything": "VALUE"}}));
        message.to_string().replace("\"VALUE\"", &value).into_bytes()
    };
    vec![
        (call(format!("\"{}\"", "x".repeat(10_000))), 413, -32600, "at most 10000 bytes"),
        (call("[".repeat(200) + &"]".repeat(200)), 400, -32600, "nests at most 100 deep"),
        (call(json!(vec![0; 1000]).to_string()), 400, -32600, "at most 1000 values"),
        (call("{".to_owned()), 400, -32700, "Parse error"),
        (b"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"\xff\"}".to_vec(), 400, -32700, "Parse error"),
        (br#"{"id":1}"#.to_vec(), 400, -32600, ""),
    ]
}

/// Brackets and quotes within a string count for nothing.
fn fit_message() -> Value {
    stateless("tools/call", json!({"name": "echo", "arguments": {"text": "\"[{,".repeat(1200)}}))
}

#[tokio::test]
async fn unfit_messages_are_refused_and_the_next_call_is_answered() {
    let (bench, _) =
        Bench::configured(|builder| builder.capacity("message_bytes=10000,values=1000".parse().unwrap())).await;
    let site = Site::of(&bench.server, "key-paid", |_| Http::new()).await;
    let ((mut requests, input), (output, replies)) = (tokio::io::duplex(1 << 16), tokio::io::duplex(1 << 16));
    let server = bench.server.clone();
    tokio::spawn(async move { server.serve(input, output, Some("key-paid")).await });
    let mut replies = BufReader::new(replies).lines();
    let mut exchange = async |message: &[u8]| {
        requests.write_all(&[message, b"\r\n\n"].concat()).await.unwrap();
        let over_http = site.post(&fit_message()).body(message.to_vec()).send().await.unwrap();
        let on_stdio: Value = serde_json::from_str(&replies.next_line().await.unwrap().unwrap()).unwrap();
        (over_http.status().as_u16(), [body(over_http).await, on_stdio])
    };
    for (message, expected, code, reason) in unfit_messages() {
        let (status, replies) = exchange(&message).await;
        assert_eq!(status, expected, "{replies:?}");
        for reply in replies {
            assert_eq!(reply["error"]["code"], code, "{reply}");
            assert_mentions(&reply["error"]["message"], reason);
            assert!(reply["id"] == 1 || (status, code) != (400, -32600), "{reply}");
        }
        let (_, replies) = exchange(fit_message().to_string().as_bytes()).await;
        assert!(replies.iter().all(|reply| reply["result"]["isError"] == false), "{replies:?}");
    }
}

#[tokio::test]
async fn calls_past_the_limit_wait_on_stdio_and_are_refused_over_http() {
    let (bench, _) = Bench::configured(|builder| builder.capacity("calls=2".parse().unwrap())).await;
    let slow = |word: usize| json!({"how": "wait", "word": word.to_string()});
    let lab = Client::connect(&bench.server, Some("key-paid"), Era::Session).await.unwrap();
    let one_by_one = async {
        for finished in 0..5 {
            until(async || bench.runs() >= 5.min(finished + 2)).await;
            assert_eq!(bench.runs(), 5.min(finished + 2));
            bench.lab.gate.add_permits(1);
        }
    };
    let answers = tokio::join!(join_all((0..5).map(|word| lab.call("slow_write", slow(word)))), one_by_one).0;
    assert!(answers.iter().all(|answer| answer.outcome() == "ok"));

    let site = Site::of(&bench.server, "key-paid", |_| Http::new()).await;
    let third = async {
        until(async || bench.runs() == 7).await;
        let refused = site.list().send().await.unwrap();
        assert_eq!((refused.status().as_u16(), header(&refused, "retry-after")), (503, "1"));
        bench.lab.gate.add_permits(2);
    };
    assert_eq!(
        tokio::join!(join_all([5, 6].map(|word| status(site.call("slow_write", slow(word))))), third).0,
        [200; 2]
    );
    assert_eq!(status(site.list()).await, 200);
}

#[tokio::test]
async fn a_slow_client_loses_its_connection_to_the_next() {
    let (bench, _) =
        Bench::configured(|builder| builder.capacity("client_seconds=1,connections=1".parse().unwrap())).await;
    let site = Site::of(&bench.server, "key-paid", |_| Http::new()).await;
    let head = "POST /mcp HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer key-paid\r\ncontent-length: 9\r\n";
    for (sent, expected) in [(head.to_owned(), ""), (format!("{head}\r\n{{"), "HTTP/1.1 408")] {
        let mut slow = TcpStream::connect(site.address()).await.unwrap();
        slow.write_all(sent.as_bytes()).await.unwrap();
        assert_eq!(status(site.list().header("connection", "close")).await, 200);
        let mut told = String::new();
        slow.read_to_string(&mut told).await.unwrap();
        assert!(told.starts_with(expected), "{told}");
    }
}
