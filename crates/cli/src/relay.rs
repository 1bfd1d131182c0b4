//! Lets one thread make text while another writes it.

use std::io::{self, Write};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, Scope};

/// How many pieces may wait to be written.
const BACKLOG: usize = 8;

/// Writes to `sink` what `make` writes on a thread of its own.
pub fn write_from_thread(
    sink: &mut dyn Write,
    make: &(dyn Fn(&mut dyn Write) -> io::Result<()> + Sync),
) -> io::Result<()> {
    thread::scope(|scope| {
        let (sender, pieces) = sync_channel::<Vec<u8>>(BACKLOG);
        let maker = thread::Builder::new().stack_size(STACK);
        let Ok(maker) = maker.spawn_scoped(scope, move || make(&mut Relay(sender))) else {
            return make(sink);
        };
        let written = pieces.into_iter().try_for_each(|piece| sink.write_all(&piece));
        written.and(maker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// As much as a main thread has, which the limit on nesting is set for.
const STACK: usize = 8 << 20;

/// Starts `work` on a thread. The result waits for it, or does the work if no thread was to be had.
pub fn beside<'s, T: Send + 's>(
    scope: &'s Scope<'s, '_>,
    work: impl Fn() -> T + Copy + Send + 's,
) -> impl FnOnce() -> T {
    let thread = thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work);
    move || match thread {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(_) => work(),
    }
}

struct Relay(SyncSender<Vec<u8>>);

impl Write for Relay {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(bytes.to_vec()).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
