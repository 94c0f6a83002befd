//! A server's process. rmcp's own transport consumes its command, and a command cannot be copied
//! with its cleared environment or its user. This one keeps it, to start the server again.

use std::{
    io,
    process::{Command, Stdio},
    time::Duration,
};

use rmcp::{
    RoleClient,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    transport::{
        Transport,
        async_rw::AsyncRwTransport,
        child_process::process_wrap::tokio::{self as wrap, ChildWrapper, CommandWrap},
    },
};
use tokio::{
    process::{ChildStdin, ChildStdout},
    time::timeout,
};

use super::{
    environment,
    message::{MAX_MESSAGE_BYTES, readable},
};
use crate::lines::MappedLines;

/// The time to exit after stdin has closed, and again after `SIGTERM`.
const GRACE: Duration = Duration::from_secs(3);

pub(super) struct Program(CommandWrap);

pub(super) struct Process {
    child: Box<dyn ChildWrapper>,
    pipes: AsyncRwTransport<RoleClient, MappedLines<ChildStdout>, ChildStdin>,
}

impl Program {
    pub fn new(mut command: Command) -> Self {
        environment::restrict(&mut command);
        let mut command = tokio::process::Command::from(command);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::inherit());
        command.kill_on_drop(true);
        // A launcher such as npx keeps the server as its own child, which must end with it.
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(wrap::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(wrap::JobObject);
        Self(command)
    }

    pub fn start(&mut self) -> io::Result<Process> {
        let mut child = self.0.spawn()?;
        let pipes = child.stdout().take().zip(child.stdin().take());
        let (stdout, stdin) = pipes.ok_or_else(|| io::Error::other("the process has no pipes"))?;
        let stdout =
            MappedLines::new(stdout, MAX_MESSAGE_BYTES, |line| readable(line).into_bytes());
        let pipes = AsyncRwTransport::new(stdout, stdin).with_max_line_length(MAX_MESSAGE_BYTES);
        Ok(Process { child, pipes })
    }
}

impl Process {
    async fn exits_in_time(&mut self) -> bool {
        let exit = async {
            // Stdout ends only when the launcher's children have gone as well.
            while self.pipes.receive().await.is_some() {}
            self.child.wait().await
        };
        timeout(GRACE, exit).await.is_ok()
    }
}

impl Transport<RoleClient> for Process {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.pipes.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        tokio::select! {
            biased;
            message = self.pipes.receive() => message,
            // A child of the dead server may hold its stdout open.
            _ = self.child.wait() => timeout(GRACE, self.pipes.receive()).await.ok().flatten(),
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.pipes.close().await?;
        if !self.exits_in_time().await {
            #[cfg(unix)]
            {
                const SIGTERM: i32 = 15;
                self.child.signal(SIGTERM)?;
                self.exits_in_time().await;
            }
        }
        Ok(())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.start_kill();
    }
}
