//! Who may be served. The checks of `Host` and `Origin` keep out web pages that the user's browser has open.

use std::net::{IpAddr, SocketAddr};

use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use clap::Args;

use super::refusal::Refusal;

#[derive(Args, Clone)]
#[command(next_help_heading = "Access")]
pub struct Access {
    /// Allow a --host that other machines can reach
    #[arg(long)]
    allow_nonlocal: bool,
    /// The bearer token that requests must bring. Other users can see a flag, so prefer the variable
    #[arg(long, env = "HOGNOSE_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Accept this name in the Host header (repeatable)
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// Accept requests from pages of this origin, as in https://example.org (repeatable)
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<String>,
}

/// It takes as long wherever the first difference is.
fn same_secret(left: &[u8], right: &[u8]) -> bool {
    left.len() == right.len() && left.iter().zip(right).fold(0, |all, (a, b)| std::hint::black_box(all | (a ^ b))) == 0
}

impl Access {
    /// These rules for a server at `addresses`, or why it must not start.
    pub fn for_listening(&self, host: &str, addresses: &[SocketAddr]) -> Result<Self, String> {
        let token = self.token.as_deref().map(str::trim).filter(|token| !token.is_empty()).map(String::from);
        if addresses.iter().any(|address| !address.ip().is_loopback()) && !(self.allow_nonlocal && token.is_some()) {
            return Err(format!(
                "other machines can reach {host}, so it needs --allow-nonlocal, and a token in HOGNOSE_TOKEN or --token"
            ));
        }
        let name = |given: &String| given.parse().map_or_else(|_| given.clone(), |it: Authority| it.host().into());
        let allow_host = self.allow_host.iter().map(name).chain(["localhost".into(), host.into()]).collect();
        Ok(Self { token, allow_host, ..self.clone() })
    }

    fn is_own(&self, authority: &Authority, local: SocketAddr) -> bool {
        let name = authority.host().trim_matches(['[', ']']);
        !authority.as_str().contains('@')
            && (self.allow_host.iter().any(|allowed| allowed.trim_matches(['[', ']']).eq_ignore_ascii_case(name))
                || name.parse().is_ok_and(|ip: IpAddr| ip == local.ip().to_canonical() || ip.is_loopback()))
    }

    /// `local` is the address that the request came in on. The port of `Host` is free, so that a tunnel works.
    pub fn check_source(&self, headers: &HeaderMap, local: SocketAddr) -> Result<(), Refusal> {
        let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let Some(host) = host.filter(|host| self.is_own(host, local)) else {
            return Err(Refusal::new(
                StatusCode::FORBIDDEN,
                "FORBIDDEN_HOST",
                "the Host is not this server's; see --allow-host",
            ));
        };
        let is_allowed = |origin: &str| {
            let page = origin.strip_prefix("http://").and_then(|page| page.parse::<Authority>().ok());
            self.allow_origin.iter().any(|allowed| allowed.trim_end_matches('/').eq_ignore_ascii_case(origin))
                || page.is_some_and(|page| {
                    page == host || page.port_u16() == Some(local.port()) && self.is_own(&page, local)
                })
        };
        match headers.get_all(header::ORIGIN).iter().all(|origin| origin.to_str().is_ok_and(is_allowed)) {
            true => Ok(()),
            false => Err(Refusal::new(
                StatusCode::FORBIDDEN,
                "FORBIDDEN_ORIGIN",
                "the Origin is not this server's; see --allow-origin",
            )),
        }
    }

    pub fn check_token(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let given = headers.get(header::AUTHORIZATION).and_then(|value| value.as_bytes().split_at_checked(7));
        let given =
            given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case(b"bearer ")).map(|(_, token)| token.trim_ascii());
        match &self.token {
            Some(token) if !given.is_some_and(|given| same_secret(given, token.as_bytes())) => Err(Refusal::new(
                StatusCode::UNAUTHORIZED,
                "UNAUTHORIZED",
                if given.is_some() { "the token is wrong" } else { "send the token as Authorization: Bearer TOKEN" },
            )),
            _ => Ok(()),
        }
    }
}
