//! The provider: finds `claude`, and starts its processes.

use super::exchange::Exchange;
use super::program::Program;
use crate::error::Result;
use crate::model::backend::Target;
use crate::model::conversation::{Conversation, Limits, Provider, Setup};
use crate::model::meter::Meter;
use crate::model::program_conversation::ProgramConversation;

pub struct ClaudeCli {
    program: Program,
    limits: Limits,
}

impl ClaudeCli {
    pub fn find(target: &Target, meter: &Meter) -> Result<Self> {
        Ok(Self {
            program: Program::find(target, meter)?,
            limits: target.assumed_limits,
        })
    }
}

impl Provider for ClaudeCli {
    fn limits(&self) -> Limits {
        self.limits
    }

    fn converse<'a>(&'a self, setup: Setup, meter: &'a Meter<'a>) -> Box<dyn Conversation + 'a> {
        let start =
            move |setup: &Setup, prompt| Exchange::start(&self.program, meter, setup, prompt);
        Box::new(ProgramConversation::new("claude", setup, meter, start))
    }
}
