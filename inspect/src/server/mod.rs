//! The thread that communicates with browsers. It shares only bounded channels with the host.

mod http;
mod socket;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, mpsc, oneshot};

use crate::request::Request;

const MAX_VIEWERS: usize = 8;
const MAX_CONNECTIONS: usize = 64;
const MAX_HEADER_BYTES: usize = 16 << 10;
/// A connection that is not a page's socket is closed after this long.
const CONNECTION_TIME: Duration = Duration::from_secs(10);

/// The host's end of one page's socket.
pub struct Link {
    /// An error says what was wrong with a message.
    pub requests: mpsc::Receiver<Result<Request, String>>,
    pub updates: mpsc::Sender<Vec<u8>>,
}

/// What connections share.
struct Lobby {
    arrivals: mpsc::Sender<Link>,
    seats: Arc<Semaphore>,
    /// Allows one upload at a time.
    upload: Arc<Semaphore>,
}

pub struct Server {
    pub address: SocketAddr,
    arrivals: mpsc::Receiver<Link>,
    /// Dropping the sender stops the thread.
    thread: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    pub fn start(address: SocketAddr) -> io::Result<Self> {
        let listener = std::net::TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let ((arrive, arrivals), (stop, stopped)) =
            (mpsc::channel(MAX_VIEWERS), oneshot::channel());
        let [seats, upload] = [MAX_VIEWERS, 1].map(|count| Arc::new(Semaphore::new(count)));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _inside = runtime.enter();
            TcpListener::from_std(listener)?
        };
        runtime.spawn(accept(listener, Arc::new(Lobby { arrivals: arrive, seats, upload })));
        let thread = std::thread::Builder::new().name("throng-inspect".into());
        let thread = thread.spawn(move || _ = runtime.block_on(stopped))?;
        Ok(Self { address, arrivals, thread: Some((stop, thread)) })
    }

    /// A page that has opened since the last call.
    pub fn accept(&mut self) -> Option<Link> {
        self.arrivals.try_recv().ok()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.thread.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

async fn accept(listener: TcpListener, lobby: Arc<Lobby>) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(place) = places.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // The process may be temporarily out of file descriptors.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        _ = stream.set_nodelay(true);
        let lobby = lobby.clone();
        let service = service_fn(move |request| {
            std::future::ready(io::Result::Ok(http::respond(request, &lobby)))
        });
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).max_buf_size(MAX_HEADER_BYTES);
        let connection = http.serve_connection(TokioIo::new(stream), service).with_upgrades();
        tokio::spawn(async move {
            _ = tokio::time::timeout(CONNECTION_TIME, connection).await;
            drop(place);
        });
    }
}
