//! Runs helm: with no cluster and no plugins, and within limits.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

use super::leftovers;
use crate::model::{ChartFailure, ReadError, locked};

const MAX_OUTPUT_BYTES: u64 = 64 << 20;
const HEARTBEAT: Duration = Duration::from_millis(200);
/// How long helm may run, unless it pulls a chart.
pub const TIMEOUT_SECONDS: u64 = 30;

pub struct HelmCommand<'a> {
    pub arguments: &'a [String],
    /// An empty folder or a chart's copy, so that no argument can be taken for a file of the repository.
    pub folder: &'a Path,
    pub input: &'a str,
    pub timeout_seconds: u64,
    /// Called now and then while helm runs.
    pub heartbeat: &'a dyn Fn(),
}

/// What helm printed in a run that it finished, whether or not it succeeded.
pub struct HelmOutput {
    pub output: String,
    pub error: Option<String>,
}

impl HelmOutput {
    pub fn into_result(self) -> Result<String, ChartFailure> {
        match self.error {
            Some(error) => Err(ChartFailure::Helm(error)),
            None => Ok(self.output),
        }
    }
}

impl From<io::Error> for ChartFailure {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error.into())
    }
}

/// All that came through a pipe, up to one byte past the limit.
type Piped = Receiver<io::Result<Vec<u8>>>;

impl HelmCommand<'_> {
    pub fn run(&self) -> Result<HelmOutput, ChartFailure> {
        // helm exits with 0 even if it could not write all its output, as to a file on a full disk. A pipe takes it all.
        let spawned = leftovers::spawn(
            Command::new("helm")
                .args(self.arguments)
                .current_dir(self.folder)
                .env("KUBECONFIG", self.folder.join("no-cluster"))
                .env("HELM_NO_PLUGINS", "1")
                // What a killed `helm pull` leaves behind then goes with our folder.
                .env("TMPDIR", self.folder)
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped()),
        );
        let process = match spawned {
            Ok(process) => process,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Err(ChartFailure::HelmMissing);
            }
            Err(error) => return Err(ChartFailure::Helm(error.to_string())),
        };
        let result = self.talk_to(&process);
        if result.is_err() {
            let mut process = locked(&process);
            process.kill()?;
            process.wait()?;
        }
        leftovers::wait_if_interrupted();
        result
    }

    fn talk_to(&self, process: &Mutex<Child>) -> Result<HelmOutput, ChartFailure> {
        let started = Instant::now();
        let (output, errors) = self.connect(&mut locked(process))?;
        let output = self.receive(&output, started)?;
        let errors = self.receive(&errors, started)?;
        let status = self.wait_for(process, started)?;
        let error = match status.code() {
            Some(0) => None,
            Some(1) => Some(first_error(&errors)),
            _ => return Err(ChartFailure::Helm(status.to_string())),
        };
        Ok(HelmOutput { output, error })
    }

    /// Each pipe has a thread that is never joined, so the time limit holds even if helm leaves a child behind.
    fn connect(&self, process: &mut Child) -> io::Result<(Piped, Piped)> {
        let pipes = (
            process.stdin.take(),
            process.stdout.take(),
            process.stderr.take(),
        );
        let (Some(mut stdin), Some(stdout), Some(stderr)) = pipes else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let input = self.input.to_owned();
        thread::Builder::new().spawn(move || stdin.write_all(input.as_bytes()))?;
        Ok((read_in_thread(stdout)?, read_in_thread(stderr)?))
    }

    fn receive(&self, piped: &Piped, started: Instant) -> Result<String, ChartFailure> {
        let bytes = loop {
            self.check_time(started)?;
            match piped.recv_timeout(HEARTBEAT) {
                Ok(bytes) => break bytes?,
                Err(RecvTimeoutError::Timeout) => {}
                Err(error) => return Err(ChartFailure::Helm(error.to_string())),
            }
        };
        if bytes.len() as u64 > MAX_OUTPUT_BYTES {
            let error = ReadError::TooLarge(MAX_OUTPUT_BYTES);
            return Err(ChartFailure::Unreadable(error));
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn wait_for(
        &self,
        process: &Mutex<Child>,
        started: Instant,
    ) -> Result<ExitStatus, ChartFailure> {
        loop {
            if let Some(status) = locked(process).wait_timeout(HEARTBEAT)? {
                return Ok(status);
            }
            self.check_time(started)?;
        }
    }

    fn check_time(&self, started: Instant) -> Result<(), ChartFailure> {
        (self.heartbeat)();
        if started.elapsed().as_secs() >= self.timeout_seconds {
            return Err(ChartFailure::TimeLimit(self.timeout_seconds));
        }
        Ok(())
    }
}

/// What a command prints that needs neither a chart nor input.
pub fn query(arguments: &[&str]) -> Result<String, ChartFailure> {
    let folder = leftovers::empty_folder()?;
    let command = HelmCommand {
        arguments: &strings(arguments),
        folder: folder.path(),
        input: "",
        timeout_seconds: TIMEOUT_SECONDS,
        heartbeat: &|| {},
    };
    command.run()?.into_result()
}

pub fn strings(words: &[&str]) -> Vec<String> {
    words.iter().map(ToString::to_string).collect()
}

fn read_in_thread(pipe: impl Read + Send + 'static) -> io::Result<Piped> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || sender.send(read_to_limit(pipe)))?;
    Ok(receiver)
}

fn read_to_limit(pipe: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    pipe.take(MAX_OUTPUT_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The start of helm's first error message, on one line and without its debug output.
fn first_error(errors: &str) -> String {
    let from_error = errors
        .split_once("Error: ")
        .map_or(errors, |(_, rest)| rest);
    let paragraph = from_error.split("\n\n").next().unwrap_or_default();
    let lines = paragraph
        .lines()
        .take_while(|line| !line.contains("[debug]") && !line.starts_with("level="));
    lines
        .flat_map(str::split_whitespace)
        .take(40)
        .collect::<Vec<_>>()
        .join(" ")
}
