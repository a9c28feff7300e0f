//! One page's WebSocket. Text messages are requests. Binary messages are the pieces of a recording, and an
//! empty binary message ends it.

use std::pin::pin;
use std::time::Duration;

use futures_util::future::select;
use futures_util::{SinkExt, StreamExt};
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use super::{Link, Lobby};
use crate::host::Direction;
use crate::request::Request;

const MAX_MESSAGE_BYTES: usize = 64 << 10;
const MAX_FILE_BYTES: usize = 256 << 20;
const MAX_WAITING_REQUESTS: usize = 64;
/// A page that is silent for this long is disconnected. A page that is still open reconnects.
const IDLE_TIMEOUT: Duration = Duration::from_secs(20);

pub async fn converse(upgraded: Upgraded, lobby: &Lobby) {
    let max_bytes = Some(MAX_MESSAGE_BYTES);
    let config = WebSocketConfig::default().max_message_size(max_bytes).max_frame_size(max_bytes);
    let socket =
        WebSocketStream::from_raw_socket(TokioIo::new(upgraded), Role::Server, Some(config));
    let (mut sink, mut stream) = socket.await.split();
    let ((ask, requests), (updates, mut due)) =
        (mpsc::channel(MAX_WAITING_REQUESTS), mpsc::channel(1));
    if lobby.arrivals.try_send(Link { requests, updates }).is_err() {
        return;
    }
    let write = async {
        while let Some(update) = due.recv().await {
            timeout(IDLE_TIMEOUT, sink.send(Message::binary(update))).await.ok()?.ok()?;
        }
        Some(())
    };
    let read = async {
        let mut upload = Upload::None;
        while let Some(message) = timeout(IDLE_TIMEOUT, stream.next()).await.ok()? {
            let request = match message.ok()? {
                Message::Text(text) => Some(parse(&text)),
                Message::Binary(piece) => upload.take(&piece, lobby),
                _ => None,
            };
            if let Some(request) = request {
                timeout(IDLE_TIMEOUT, ask.send(request)).await.ok()?.ok()?;
            }
        }
        Some(())
    };
    select(pin!(write), pin!(read)).await;
}

fn parse(text: &str) -> Result<Request, String> {
    serde_json::from_str(text).map_err(|error| format!("the request is not understood: {error}"))
}

enum Upload {
    None,
    Growing(Vec<u8>, OwnedSemaphorePermit),
    /// The rest of the upload is discarded.
    Refused,
}

impl Upload {
    fn take(&mut self, piece: &[u8], lobby: &Lobby) -> Option<Result<Request, String>> {
        let (mut bytes, turn) = match std::mem::replace(self, Self::Refused) {
            ended if piece.is_empty() => {
                *self = Self::None;
                return match ended {
                    Self::Growing(bytes, _) => Some(Ok(Request::Direct(Direction::Open(bytes)))),
                    Self::None => Some(Err("the file is empty".into())),
                    Self::Refused => None,
                };
            }
            Self::Refused => return None,
            Self::Growing(bytes, turn) => (bytes, turn),
            Self::None => match lobby.upload.clone().try_acquire_owned() {
                Ok(turn) => (Vec::new(), turn),
                Err(_) => return Some(Err("another page is sending a file".into())),
            },
        };
        if bytes.len() + piece.len() > MAX_FILE_BYTES {
            return Some(Err("the file is over 256 MiB; give it to `throng view` instead".into()));
        }
        bytes.extend_from_slice(piece);
        *self = Self::Growing(bytes, turn);
        None
    }
}
