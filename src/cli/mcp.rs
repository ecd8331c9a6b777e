//! `mcp`: the Model Context Protocol server.

use clap::Args;
use hognose::mcp::Server;

use crate::arguments::Settings;
use crate::exec::Confinement;
use crate::{Failure, interrupt};

#[derive(Args)]
#[command(mut_group("Confinement", |group| group.requires("allow_exec")))]
pub struct Mcp {
    /// Also offer real Python and shell, in a confined process
    #[arg(long)]
    allow_exec: bool,
    /// Code that starts the Python session, such as 'import pandas as pd'
    #[arg(long, value_name = "CODE", requires = "allow_exec")]
    prelude: Option<String>,
    /// The only modules that the Python session may import (with commas)
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "allow_exec")]
    modules: Option<Vec<String>>,
    #[command(flatten)]
    confinement: Confinement,
    #[command(flatten)]
    settings: Settings,
}

pub fn run(arguments: &Mcp) -> Result<(), Failure> {
    let (stop, _) = interrupt::on(interrupt::ENDING);
    let mut server = Server::new(arguments.settings.engine()?).stop_on(&stop);
    if arguments.allow_exec {
        let sandbox = arguments.confinement.sandbox()?;
        let mut session = sandbox.session().prelude(arguments.prelude.as_deref().unwrap_or_default());
        if let Some(modules) = &arguments.modules {
            session = session.modules(modules);
        }
        server = server.confined(sandbox, session);
    }
    Ok(server.serve_stdio()?)
}
