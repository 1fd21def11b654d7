//! Gets one request answered, through passing faults, rate limits and stalls.

use std::io::ErrorKind;
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::failure::Failure;
use super::meter::Meter;
use super::transport::{Received, Transport};
use crate::error::{Context, Error, Kind, Result};
use crate::progress::Event;
use crate::system::http;

/// `read` turns a successful body into the answer; its failures are retried like any other.
pub fn post<T>(
    transport: &Transport,
    body: &Value,
    meter: &Meter,
    read: impl Fn(&str) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let payload = body.to_string();
    let started = Instant::now();
    // Only once, since a server that cannot stream is silent for as long as its model thinks.
    let mut patience = transport.patience(meter.awaited_for());
    let mut faults = 0;
    let mut waits = 0;
    loop {
        let Some(received) = exchange(transport, &payload, meter, patience)? else {
            let seconds = patience.take().unwrap_or_default().as_secs_f64();
            let note = format!("the model has been silent for {seconds:.1} s; asking again");
            meter.progress.report(Event::Note(&note));
            continue;
        };
        let text = received.and_then(Received::into_body);
        let mut failure = match text.and_then(|text| read(&text)) {
            Ok(answer) => return Ok(answer),
            Err(failure) => failure,
        };
        let mut left = meter.time_left()?;
        failure.error.message = transport.scrub(failure.error.message);
        if failure.most_retries > 0 && failure.error.kind == Kind::Other {
            failure.error.kind = Kind::Passing;
        }
        // A busy server is waited for until the deadline. It uses up no retry.
        if faults >= failure.most_retries.min(transport.retries) {
            return Err(failure);
        }
        faults += u32::from(!failure.is_busy);

        if transport.has_fallback {
            // Three quarters of the time are kept for the other model.
            left = (left / 4).saturating_sub(started.elapsed());
        }
        let wait = match failure.retry_after {
            Some(asked) if !asked.is_zero() || waits < transport.retries => asked,
            _ => http::backoff(waits),
        };
        let message = &mut failure.error.message;
        if wait >= left {
            *message += &format!(
                "; waiting {} s to retry would pass the timeout",
                wait.as_secs().max(1)
            );
            return Err(failure);
        }
        let note = format!("{message}; retrying in {:.1} s", wait.as_secs_f64());
        meter.progress.report(Event::Note(&note));
        std::thread::sleep(wait);
        waits += 1;
    }
}

/// `None` after `patience` of silence. The request has a thread of its own, which can be left behind.
fn exchange(
    transport: &Transport,
    payload: &str,
    meter: &Meter,
    patience: Option<Duration>,
) -> Result<Option<Result<Received, Failure>>> {
    let left = meter.time_left()?;
    let started = Instant::now();
    let (sender, news) = channel();
    let (own_transport, own_payload) = (transport.clone(), payload.to_owned());
    let request = move || {
        // Sending fails once nobody listens, and that closes the connection.
        let on_bytes = || {
            sender
                .send(None)
                .map_err(|_| ErrorKind::ConnectionAborted.into())
        };
        let received = own_transport.exchange(&own_payload, left, on_bytes);
        drop(sender.send(Some(received)));
    };
    std::thread::Builder::new()
        .spawn(request)
        .context("cannot start a request")?;
    meter.count_request();

    loop {
        let left = meter.time_left().unwrap_or_default();
        match news.recv_timeout(patience.unwrap_or(left).min(left)) {
            Ok(None) => {}
            Ok(Some(received)) => {
                meter.trace(|| transport.record(payload, &received, started))?;
                return Ok(Some(received));
            }
            Err(_) => {
                let dropped = Err(Error::new("dropped before its answer came").into());
                meter.trace(|| transport.record(payload, &dropped, started))?;
                return meter.time_left().map(|_| None);
            }
        }
    }
}
