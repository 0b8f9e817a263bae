//! The attribute's options.

use syn::LitStr;
use syn::meta::ParseNestedMeta;

#[derive(Default)]
pub struct Options {
    pub also: Vec<LitStr>,
    pub name: Option<LitStr>,
    pub nid: Option<LitStr>,
    pub dialect: Option<LitStr>,
    pub library: Option<LitStr>,
    pub partial: Option<LitStr>,
    pub offline: bool,
    pub object: bool,
}

impl Options {
    pub fn parse(&mut self, meta: &ParseNestedMeta<'_>) -> syn::Result<()> {
        let text = || meta.value()?.parse::<LitStr>();
        match meta.path.require_ident()?.to_string().as_str() {
            "also" => self.also.push(text()?),
            "name" => self.name = Some(text()?),
            "nid" => self.nid = Some(text()?),
            "dialect" => self.dialect = Some(text()?),
            "library" => self.library = Some(text()?),
            "partial" => self.partial = Some(text()?),
            "offline" => self.offline = true,
            "object" => self.object = true,
            _ => return Err(meta.error("expected also, name, nid, dialect, library, partial, offline or object")),
        }
        Ok(())
    }
}
