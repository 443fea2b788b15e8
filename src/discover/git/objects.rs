//! Reads the content of files from git's object database.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex};

use crate::discover::file_system::LARGEST_FILE;
use crate::model::{ReadError, locked};

/// A running `git cat-file --batch`.
pub struct Objects {
    process: Child,
    pipes: Mutex<Pipes>,
}

struct Pipes {
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl Objects {
    pub(super) fn start(mut git: Command) -> io::Result<Self> {
        let mut process = git
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let pipes = Pipes {
            requests: process.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?,
            replies: BufReader::new(process.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?),
        };
        Ok(Self {
            process,
            pipes: Mutex::new(pipes),
        })
    }

    /// The reply is a line `ID TYPE SIZE`, the content and a line feed, or else a line `ID missing`.
    fn read(&self, id: &str) -> Result<Vec<u8>, ReadError> {
        let mut pipes = locked(&self.pipes);
        if pipes
            .requests
            .write_all(format!("{id}\n").as_bytes())
            .is_err()
        {
            return Err(ReadError::Io("git stopped before it gave the file".into()));
        }
        let mut header = String::new();
        pipes.replies.read_line(&mut header)?;
        let last_word = header.split_whitespace().last().unwrap_or_default();
        let Ok(size) = last_word.parse::<u64>() else {
            return Err(ReadError::NotFetched);
        };
        let mut content = pipes.replies.by_ref().take(size + 1);
        if size > LARGEST_FILE {
            io::copy(&mut content, &mut io::sink())?;
            return Err(ReadError::TooLarge(LARGEST_FILE));
        }
        let mut bytes = Vec::new();
        content.read_to_end(&mut bytes)?;
        if content.limit() > 0 {
            return Err(ReadError::Io(
                "git stopped in the middle of the file".into(),
            ));
        }
        bytes.pop();
        Ok(bytes)
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        // The process only reads, so it does not matter how it ends.
        if self.process.kill().is_ok() {
            let _ = self.process.wait();
        }
    }
}

/// The content of a file in some commit.
pub struct Blob {
    objects: Arc<Objects>,
    id: String,
}

impl Blob {
    pub fn new(objects: &Arc<Objects>, id: &str) -> Self {
        Self {
            objects: Arc::clone(objects),
            id: id.into(),
        }
    }

    pub fn read(&self) -> Result<Vec<u8>, ReadError> {
        self.objects.read(&self.id)
    }
}
