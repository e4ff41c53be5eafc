//! HTTP responses. Their faults change the status or the body and never remove the call, because any
//! test notices a request that hangs.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::{Deed, Edit, Finder, Flaw};
use crate::Span;

#[derive(Default)]
struct Response<'e, 'a> {
    status: Option<&'e Expression<'a>>,
    body: Option<&'e Expression<'a>>,
    is_sent: bool,
}

fn read<'e, 'a>(value: &'e Expression<'a>) -> Option<Response<'e, 'a>> {
    let (mut response, mut link) = (Response::default(), value);
    while let Expression::CallExpression(call) = link {
        let member = call.callee.as_member_expression()?;
        let argument = call.arguments.last().and_then(Argument::as_expression);
        match member.static_property_name()? {
            "status" | "sendStatus" | "code" => response.status = argument,
            "json" | "send" | "redirect" => response.body = Some(argument?),
            "end" => response.is_sent = true,
            _ => {}
        }
        link = member.object();
    }
    let name = link.get_identifier_reference()?.name.as_str();
    let is_told = response.is_sent || response.status.or(response.body).is_some();
    (is_told && matches!(name, "res" | "response" | "resp" | "reply")).then_some(response)
}

impl<'a> Finder<'a> {
    /// Whether `value` sends a response or passes the request on.
    pub(super) fn response(&mut self, span: Span, value: &Expression<'a>) -> bool {
        if let Expression::CallExpression(call) = value
            && call.callee.is_specific_id("next")
        {
            if let Some(error) = call.arguments.first().map(GetSpan::span) {
                self.add(span, Deed::Forwards(error), Edit::new(error, "", Flaw::Removed));
            }
            return true;
        }
        let Some(Response { status, body, .. }) = read(value) else { return false };
        let code = status.and_then(|status| match status {
            Expression::NumericLiteral(code) => Some(code.value),
            _ => None,
        });
        let edit = match (status, body) {
            (Some(status), _) if code != Some(200.0) || body.is_none() => {
                let wrong = if code.is_some_and(|code| code != 200.0) { "200" } else { "418" };
                Some(Edit::new(status.span(), wrong, Flaw::WrongStatus))
            }
            (_, body) => body.and_then(|body| self.wrong_value(body)),
        };
        let deed =
            Deed::Responds { status: status.map(GetSpan::span), body: body.map(GetSpan::span) };
        edit.map(|edit| self.add(span, deed, edit));
        true
    }
}
