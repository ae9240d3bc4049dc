//! One client, a line of JSON-RPC at a time. While too many calls run, or too many replies wait to be
//! read, no more input is taken.

use std::{
    collections::{HashSet, VecDeque},
    convert::Infallible,
    sync::Arc,
};

use rmcp::{
    ErrorData, RoleServer, ServiceExt,
    model::{ClientJsonRpcMessage, ClientNotification, GetExtensions, ServerJsonRpcMessage, ServerResult},
    service::ServerInitializeError,
    transport::Transport,
};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader},
    sync::{Semaphore, watch},
};
use tokio_util::sync::CancellationToken;

use super::{
    batch::{self, OpenBatches},
    message,
};
use crate::{
    base::ServerError,
    engine::{Credential, Requester},
    serve::{Capacity, capacity::Slot, protocol::Protocol, server::Running},
};

const UNREAD_BYTES: usize = 1 << 20;

pub(crate) async fn serve(
    server: Arc<Running>,
    credential: Credential,
    input: impl AsyncRead + Send + Unpin + 'static,
    output: impl AsyncWrite + Send + Unpin + 'static,
) -> Result<(), ServerError> {
    let (capacity, leaving) = (server.capacity, server.stopping.child_token());
    let (unwritten, to_write) = watch::channel(Vec::new());
    let finished = CancellationToken::new();
    let mut writing = tokio::spawn(write(output, unwritten.clone(), to_write, finished.clone(), leaving.clone()));
    let lines = Lines {
        input: BufReader::new(input),
        line: Vec::new(),
        is_overlong: false,
        waiting: VecDeque::new(),
        version: None,
        batches: OpenBatches::default(),
        calls: Arc::new(Semaphore::new(capacity.calls as usize)),
        leaving: leaving.clone(),
        unwritten,
        capacity,
    };
    let requester = Requester { credential: Arc::new(credential), access: None };
    let served = match Protocol::new(server, Some(requester), leaving).serve(lines).await {
        Ok(running) => running.waiting().await.map(drop).map_err(|error| ServerError(error.to_string())),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        // Its message would quote the request.
        Err(ServerInitializeError::ExpectedInitializeRequest(_)) => {
            Err(ServerError("the client neither initialised nor named a protocol version".to_owned()))
        }
        Err(error) => Err(ServerError(error.to_string())),
    };
    finished.cancel();
    tokio::time::timeout(capacity.client_timeout(), &mut writing).await.ok();
    writing.abort();
    served
}

/// Writes all that has gathered at once.
async fn write(
    mut output: impl AsyncWrite + Unpin,
    unwritten: watch::Sender<Vec<u8>>,
    mut to_write: watch::Receiver<Vec<u8>>,
    finished: CancellationToken,
    leaving: CancellationToken,
) {
    let _gone = leaving.drop_guard();
    let mut finished = std::pin::pin!(finished.cancelled());
    loop {
        tokio::select! {
            biased;
            _ = to_write.wait_for(|bytes| !bytes.is_empty()) => {}
            () = &mut finished => return,
        }
        if output.write_all(&unwritten.send_replace(Vec::new())).await.is_err() || output.flush().await.is_err() {
            return;
        }
    }
}

/// rmcp drops `receive` whenever anything else happens, so all of its state is here.
struct Lines<Input> {
    input: BufReader<Input>,
    line: Vec<u8>,
    is_overlong: bool,
    /// The messages of the last line, each with how many calls it counts as.
    waiting: VecDeque<(ClientJsonRpcMessage, u32)>,
    /// The protocol version, once `initialize` has been answered.
    version: Option<String>,
    batches: OpenBatches,
    calls: Arc<Semaphore>,
    leaving: CancellationToken,
    unwritten: watch::Sender<Vec<u8>>,
    capacity: Capacity,
}

impl<Input: AsyncRead + Unpin> Lines<Input> {
    async fn next(&mut self) -> Option<ClientJsonRpcMessage> {
        while self.waiting.is_empty() {
            room(&self.unwritten).await;
            let line = self.read_line().await?;
            if let Err(error) = self.take_in(line.trim_ascii()) {
                self.queue(&message::refuse(&line, error));
            }
        }
        match &mut self.waiting[0] {
            (ClientJsonRpcMessage::Request(request), weight) => {
                let permit = self.calls.clone().acquire_many_owned(*weight).await.ok()?;
                request.request.extensions_mut().insert(Slot::new(*weight, permit));
            }
            // A cancelled request gets no reply, so its batch must not wait for one.
            (ClientJsonRpcMessage::Notification(sent), _) => {
                if let ClientNotification::CancelledNotification(cancelled) = &sent.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.batches.settle(id, || None);
                    self.queue_batches();
                }
            }
            _ => {}
        }
        self.waiting.pop_front().map(|(message, _)| message)
    }

    /// Empty for one that is too long, which is refused as soon as that shows.
    async fn read_line(&mut self) -> Option<Vec<u8>> {
        loop {
            let read = self.input.fill_buf().await.ok()?;
            let end = read.iter().position(|&byte| byte == b'\n');
            let (part, is_last) = (&read[..end.unwrap_or(read.len())], read.is_empty());
            let (taken, overflows) =
                (part.len() + usize::from(end.is_some()), self.line.len() + part.len() > self.capacity.message_bytes);
            if !self.is_overlong && overflows {
                (self.line, self.is_overlong) = (Vec::new(), true);
                self.queue(&message::refuse(&[], message::too_large(&self.capacity)));
            } else if !self.is_overlong {
                self.line.extend_from_slice(part);
            }
            self.input.consume(taken);
            if end.is_some() || is_last {
                self.is_overlong = false;
                return Some(std::mem::take(&mut self.line)).filter(|line| !(is_last && line.is_empty()));
            }
        }
    }

    fn take_in(&mut self, line: &[u8]) -> Result<(), ErrorData> {
        let line = line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line);
        if !batch::is_batch(line) {
            self.waiting.extend((!line.is_empty()).then(|| self.parse(line)).transpose()?);
            return Ok(());
        }
        message::weigh(line, &self.capacity)?;
        let (mut unanswered, mut replies) = (HashSet::new(), Vec::new());
        for member in batch::split(line, self.version.as_deref())? {
            let json = member.json.get().as_bytes();
            match self.parse(json) {
                Ok(message) => {
                    unanswered.extend(member.id.filter(|_| matches!(message.0, ClientJsonRpcMessage::Request(_))));
                    self.waiting.push_back(message);
                }
                Err(error) => replies.extend(serde_json::to_string(&message::refuse(json, error))),
            }
        }
        self.batches.open(unanswered, replies);
        self.queue_batches();
        Ok(())
    }

    fn parse(&self, json: &[u8]) -> Result<(ClientJsonRpcMessage, u32), ErrorData> {
        let weight = message::weigh(json, &self.capacity)?;
        message::parse(json).map(|message| (message, weight)).map_err(|error| match error.is_data() {
            true => ErrorData::invalid_request("This is no JSON-RPC message.", None),
            false => ErrorData::parse_error(format!("Parse error: {error}"), None),
        })
    }

    fn queue_batches(&mut self) {
        for answer in self.batches.finished() {
            self.unwritten.send_modify(|bytes| bytes.extend(answer.bytes().chain([b'\n'])));
        }
    }

    fn queue(&self, message: &ServerJsonRpcMessage) {
        self.unwritten.send_modify(|bytes| {
            serde_json::to_writer(&mut *bytes, message).expect("a message has only string keys");
            bytes.push(b'\n');
        });
    }
}

async fn room(unwritten: &watch::Sender<Vec<u8>>) {
    if unwritten.borrow().len() >= UNREAD_BYTES {
        unwritten.subscribe().wait_for(|bytes| bytes.len() < UNREAD_BYTES).await.ok();
    }
}

impl<Input: AsyncRead + Send + Unpin> Transport<RoleServer> for Lines<Input> {
    type Error = Infallible;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = Result<(), Infallible>> + Send + 'static {
        let id = match &message {
            ServerJsonRpcMessage::Response(reply) => {
                if let ServerResult::InitializeResult(greeting) = &reply.result {
                    self.version = Some(greeting.protocol_version.to_string());
                }
                Some(&reply.id)
            }
            ServerJsonRpcMessage::Error(reply) => reply.id.as_ref(),
            _ => None,
        };
        if id.is_some_and(|id| self.batches.settle(id, || serde_json::to_string(&message).ok())) {
            self.queue_batches();
        } else {
            self.queue(&message);
        }
        // A handler can send any number of these, so it waits for the client.
        let paced = matches!(message, ServerJsonRpcMessage::Notification(_))
            .then(|| (self.unwritten.clone(), self.leaving.clone()));
        async move {
            if let Some((unwritten, leaving)) = paced {
                leaving.run_until_cancelled(room(&unwritten)).await;
            }
            Ok(())
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let leaving = self.leaving.clone();
        if let Some(message) = leaving.run_until_cancelled(self.next()).await.flatten() {
            return Some(message);
        }
        leaving.cancel();
        // Once rmcp hears of the end, it gives the calls in flight only five seconds to answer.
        self.calls.acquire_many(self.capacity.calls).await.ok();
        None
    }

    async fn close(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}
