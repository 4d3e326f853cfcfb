//! A system under test for `tspec run`, served on loopback from a thread of the test.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::support::{Run, Scratch};

/// Runs the tests of `spec.tspec`. `answer` is given the name of each action or observation, or `logs`,
/// and the inputs. For what it answers with null, a driver that does nothing stands in.
#[track_caller]
pub fn run(
    scratch: &Scratch,
    flags: &[&str],
    mut answer: impl FnMut(&str, &Value) -> Value + Send,
) -> Run {
    run_afresh(scratch, flags, |name, inputs| match name {
        "start" | "wait" => Value::Null,
        _ => answer(name, inputs),
    })
}

/// The same for a system with a state: `answer` is also told of each `start` and `wait`.
#[track_caller]
pub fn run_afresh(
    scratch: &Scratch,
    flags: &[&str],
    mut answer: impl FnMut(&str, &Value) -> Value + Send,
) -> Run {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for stream in listener.incoming().take_while(|_| !is_over.load(Ordering::SeqCst)) {
                serve(&stream.unwrap(), &mut answer);
            }
        });
        let arguments = [&["run", "spec.tspec", "--connect", &address], flags].concat();
        let run =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| scratch.tspec(&arguments)));
        is_over.store(true, Ordering::SeqCst);
        TcpStream::connect(&address).unwrap();
        run.unwrap()
    })
}

fn serve(mut stream: &TcpStream, answer: &mut impl FnMut(&str, &Value) -> Value) {
    stream.set_nodelay(true).unwrap();
    for line in BufReader::new(stream).lines().map_while(Result::ok) {
        let request: Value = serde_json::from_str(&line).unwrap();
        let parameters = &request["params"];
        let result = match request["method"].as_str().unwrap() {
            "call" => answer(parameters["action"].as_str().unwrap(), &parameters["inputs"]),
            "observe" => answer(parameters["name"].as_str().unwrap(), &Value::Null),
            "logs" => match answer("logs", &Value::Null) {
                Value::String(text) => json!([{"name": "log.csv", "text": text}]),
                _ => json!([]),
            },
            method @ ("start" | "wait") => answer(method, parameters),
            "configurations" => json!([]),
            _ => Value::Null,
        };
        let reply = json!({"jsonrpc": "2.0", "id": request["id"], "result": result});
        _ = stream.write_all(format!("{reply}\n").as_bytes());
    }
}
