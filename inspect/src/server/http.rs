//! Handles HTTP requests: serves the embedded page's files, or opens its WebSocket.

use std::net::IpAddr;
use std::sync::Arc;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::http::uri::Authority;
use hyper::{HeaderMap, Method, Request, Response, StatusCode};
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;

use super::{Lobby, socket};

type Reply = Response<Full<Bytes>>;

macro_rules! assets {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../../page/", $name)))),*] };
}

const ASSETS: &[(&str, &str)] = assets! {
    "index.html" "style.css" "icon.svg" "main.js" "camera.js" "controls.js" "dom.js" "link.js"
    "panels.js" "plots.js" "pointer.js" "renderer.js" "shaders.js" "steering.js" "gl.js" "street.js" "timeline.js"
};

/// The page loads nothing from elsewhere, and no other page may frame it.
const POLICY: &str =
    "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub fn respond(request: Request<Incoming>, lobby: &Arc<Lobby>) -> Reply {
    let path = request.uri().path();
    if let Err(why) = check_sender(request.headers(), path == "/socket") {
        return reply(StatusCode::FORBIDDEN, "txt", why);
    }
    if ![Method::GET, Method::HEAD].contains(request.method()) {
        return reply(StatusCode::METHOD_NOT_ALLOWED, "txt", "Only GET is served.");
    }
    let name = match path {
        "/socket" => return open_socket(request, lobby),
        "/" => "index.html",
        _ => path.strip_prefix('/').unwrap_or_default(),
    };
    match ASSETS.iter().find(|(known, _)| *known == name) {
        Some((name, text)) => reply(StatusCode::OK, name.rsplit('.').next().unwrap_or(name), text),
        None => reply(StatusCode::NOT_FOUND, "txt", "There is no such page."),
    }
}

/// Rejects cross-site requests, since any site can make a browser call this machine. The Host header reveals
/// DNS rebinding, and the Origin header reveals other sites.
fn check_sender(headers: &HeaderMap, needs_origin: bool) -> Result<(), &'static str> {
    let host = headers.get(header::HOST).and_then(|it| it.to_str().ok()).unwrap_or_default();
    let is_ours = host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host();
        name.eq_ignore_ascii_case("localhost")
            || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
    });
    if !is_ours || host.contains('@') {
        return Err("Open the inspector by its IP address, or as localhost.");
    }
    match headers.get(header::ORIGIN) {
        Some(origin)
            if origin.as_bytes().eq_ignore_ascii_case(format!("http://{host}").as_bytes()) =>
        {
            Ok(())
        }
        None if !needs_origin => Ok(()),
        _ => Err("Only the inspector's own page may call it."),
    }
}

fn open_socket(request: Request<Incoming>, lobby: &Arc<Lobby>) -> Reply {
    let Ok(response) = create_response_with_body(&request, Full::default) else {
        return reply(StatusCode::BAD_REQUEST, "txt", "This is a WebSocket.");
    };
    let Ok(seat) = lobby.seats.clone().try_acquire_owned() else {
        return reply(StatusCode::SERVICE_UNAVAILABLE, "txt", "Too many pages are open.");
    };
    let lobby = lobby.clone();
    tokio::spawn(async move {
        if let Ok(upgraded) = hyper::upgrade::on(request).await {
            socket::converse(upgraded, &lobby).await;
        }
        drop(seat);
    });
    response
}

fn reply(status: StatusCode, ending: &str, text: &'static str) -> Reply {
    let kind = match ending {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "text/plain; charset=utf-8",
    };
    let mut response = Response::new(Full::from(text));
    *response.status_mut() = status;
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    response.headers_mut().extend(headers.map(|(name, it)| (name, HeaderValue::from_static(it))));
    response
}
