//! Types, with their LLVM spelling and their layout in memory.

use crate::error::{Error, Result, Unsupported, require};
use crate::image_type::Image;
use crate::instruction::{Id, name_of};
use gen_binary::PipeEnd;
use rspirv::spirv::StorageClass;
use std::fmt::{self, Display, Formatter};
use std::rc::Rc;

/// In LLVM's numbering.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Private,
    Global,
    Constant,
    Local,
    Generic,
}

impl Space {
    /// A built-in variable is an input, of which each function makes a private copy.
    pub fn of_class(class: u32) -> Result<Space> {
        Ok(match StorageClass::from_u32(class) {
            Some(StorageClass::Function | StorageClass::Input) => Space::Private,
            Some(StorageClass::CrossWorkgroup) => Space::Global,
            Some(StorageClass::UniformConstant) => Space::Constant,
            Some(StorageClass::Workgroup) => Space::Local,
            Some(StorageClass::Generic) => Space::Generic,
            _ => {
                return Err(
                    Unsupported::StorageClass(name_of(class, StorageClass::from_u32)).into()
                );
            }
        })
    }
}

/// How an operation reads an integer, whose type does not say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Unsigned,
    Signed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    Aligned,
    Packed,
}

pub enum Kind {
    Void,
    Bool,
    Integer(u32),
    Float(u32),
    Vector(Type, u32),
    Array(Type, u64),
    Struct {
        id: Id,
        members: Vec<Type>,
        packing: Packing,
    },
    Opaque(Id),
    /// The pointee is 0 where it is not known.
    Pointer(Space, Id),
    /// Its parts are read from each function instead.
    Function,
    Image(Image),
    Sampler,
    /// A struct of the image and a sampler.
    SampledImage(Type),
    Event,
    Pipe(PipeEnd),
    Reservation,
    Queue,
    DeviceEvent,
}

pub struct Description {
    pub kind: Kind,
    text: String,
    pub size: u64,
    pub alignment: u64,
    /// How many scalars a value of this type has.
    pub scalars: u64,
    pub nesting: u32,
}

#[derive(Clone)]
pub struct Type(Rc<Description>);

impl std::ops::Deref for Type {
    type Target = Description;

    fn deref(&self) -> &Description {
        &self.0
    }
}

impl Display for Type {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}

/// As LLVM sees it: neither signs nor pointees count.
impl PartialEq for Type {
    fn eq(&self, other: &Type) -> bool {
        self.text == other.text
    }
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Type {
        let scalar = |bytes: u64| (bytes, bytes, 1, 0);
        let (size, alignment, scalars, nesting) = match &kind {
            Kind::Void | Kind::Bool | Kind::Opaque(_) | Kind::Function => scalar(1),
            Kind::Integer(bits) | Kind::Float(bits) => {
                let bytes = u64::from(bits.div_ceil(8).next_power_of_two());
                (bytes, bytes.min(8), 1, 0)
            }
            Kind::Vector(element, lanes) => {
                let size = element.size * u64::from(lanes.next_power_of_two());
                (size, size, u64::from(*lanes), 1)
            }
            Kind::Array(element, length) => (
                element.size.saturating_mul(*length),
                element.alignment,
                element.scalars.saturating_mul(*length).max(1),
                element.nesting + 1,
            ),
            Kind::Struct { members, packing, .. } => {
                let mut size = 0u64;
                let mut alignment = 1;
                let mut scalars = 0u64;
                let mut nesting = 0;
                for member in members {
                    let own = if *packing == Packing::Packed { 1 } else { member.alignment };
                    size = size.next_multiple_of(own) + member.size;
                    alignment = alignment.max(own);
                    scalars = scalars.saturating_add(member.scalars);
                    nesting = nesting.max(member.nesting);
                }
                (size.next_multiple_of(alignment), alignment, scalars.max(1), nesting + 1)
            }
            Kind::SampledImage(_) => (16, 8, 2, 1),
            Kind::Pointer(..)
            | Kind::Image(_)
            | Kind::Sampler
            | Kind::Event
            | Kind::Pipe(_)
            | Kind::Queue
            | Kind::DeviceEvent
            | Kind::Reservation => scalar(8),
        };
        Type(Rc::new(Description {
            text: spelling(&kind),
            kind,
            size,
            alignment,
            scalars,
            nesting,
        }))
    }
}

fn spelling(kind: &Kind) -> String {
    match kind {
        Kind::Void => "void".into(),
        Kind::Function => "void ()".into(),
        Kind::Bool => "i1".into(),
        Kind::Integer(bits) => format!("i{bits}"),
        Kind::Float(16) => "half".into(),
        Kind::Float(32) => "float".into(),
        Kind::Float(_) => "double".into(),
        Kind::Vector(element, lanes) => format!("<{lanes} x {element}>"),
        Kind::Array(element, length) => format!("[{length} x {element}]"),
        Kind::Struct { id, .. } | Kind::Opaque(id) => format!("%struct.{id}"),
        Kind::Pointer(Space::Private, _) => "ptr".into(),
        Kind::Pointer(space, _) => format!("ptr addrspace({})", *space as u32),
        Kind::Image(image) => image.llvm_type(),
        Kind::Sampler => r#"target("spirv.Sampler")"#.into(),
        Kind::SampledImage(image) => format!("{{ {image}, {} }}", spelling(&Kind::Sampler)),
        Kind::Event => r#"target("spirv.Event")"#.into(),
        Kind::Pipe(end) => format!(r#"target("spirv.Pipe", {})"#, *end as u32),
        Kind::Queue | Kind::DeviceEvent => "ptr addrspace(1)".into(),
        Kind::Reservation => r#"target("spirv.ReserveId")"#.into(),
    }
}

impl Type {
    pub fn void() -> Type {
        Kind::Void.into()
    }

    pub fn bool() -> Type {
        Kind::Bool.into()
    }

    pub fn integer(bits: u32) -> Type {
        Kind::Integer(bits).into()
    }

    pub fn float(bits: u32) -> Type {
        Kind::Float(bits).into()
    }

    pub fn pointer(space: Space) -> Type {
        Kind::Pointer(space, 0).into()
    }

    /// A pointer to the same type as this one points to.
    pub fn in_space(&self, space: Space) -> Type {
        let pointee = if let Kind::Pointer(_, pointee) = self.kind { pointee } else { 0 };
        Kind::Pointer(space, pointee).into()
    }

    /// One lane leaves a scalar.
    pub fn with_lanes(&self, lanes: u32) -> Type {
        if lanes == 1 {
            self.scalar().clone()
        } else {
            Kind::Vector(self.scalar().clone(), lanes).into()
        }
    }

    pub fn lanes(&self) -> u32 {
        if let Kind::Vector(_, lanes) = self.kind { lanes } else { 1 }
    }

    /// A vector's element, or else the type itself.
    pub fn scalar(&self) -> &Type {
        if let Kind::Vector(element, _) = &self.kind { element } else { self }
    }

    /// The width of a lane, or 0 if it is not a number.
    pub fn bits(&self) -> u32 {
        match self.scalar().kind {
            Kind::Bool => 1,
            Kind::Integer(bits) | Kind::Float(bits) => bits,
            _ => 0,
        }
    }

    pub fn is_void(&self) -> bool {
        matches!(self.kind, Kind::Void)
    }

    /// Or a vector of them.
    pub fn is_integer(&self) -> bool {
        matches!(self.scalar().kind, Kind::Integer(_))
    }

    /// Or a vector of them.
    pub fn is_float(&self) -> bool {
        matches!(self.scalar().kind, Kind::Float(_))
    }

    /// A number or a boolean.
    pub fn is_scalar(&self) -> bool {
        self.bits() != 0 && self.lanes() == 1
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Array(..) | Kind::Struct { .. })
    }

    pub fn image(&self) -> Result<Image> {
        let Kind::Image(image) = self.kind else {
            return Err(Error::WrongType { ty: self.to_string(), expected: "an image" });
        };
        Ok(image)
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self.kind, Kind::Pointer(..))
    }

    pub fn space(&self) -> Result<Space> {
        let Kind::Pointer(space, _) = self.kind else {
            return Err(Error::WrongType { ty: self.to_string(), expected: "a pointer" });
        };
        Ok(space)
    }

    /// Of a vector, array or struct, or 1 for a scalar.
    pub fn member_count(&self) -> Result<u64> {
        Ok(match &self.kind {
            _ if self.bits() != 0 => self.lanes().into(),
            Kind::Array(_, length) => *length,
            Kind::Struct { members, .. } => members.len() as u64,
            _ => return Err(Error::NoMembers(self.to_string())),
        })
    }

    pub fn member(&self, index: u64) -> Result<&Type> {
        require!(index < self.member_count()?, Error::NoSuchMember { ty: self.to_string(), index });
        Ok(match &self.kind {
            Kind::Struct { members, .. } => &members[index as usize],
            Kind::Array(element, _) => element,
            _ => self.scalar(),
        })
    }

    pub fn text_length(&self) -> usize {
        self.text.len()
    }

    /// What an intrinsic's name ends with.
    pub fn suffix(&self) -> String {
        match &self.kind {
            Kind::Vector(element, lanes) => format!("v{lanes}{}", element.suffix()),
            Kind::Float(bits) => format!("f{bits}"),
            Kind::Pointer(space, _) => format!("p{}", *space as u32),
            _ => format!("i{}", self.bits()),
        }
    }

    /// What OpenCL C calls a number or a vector.
    pub fn source_name(&self, sign: Sign) -> Result<String> {
        let scalar = match self.scalar().kind {
            Kind::Integer(8) => "char",
            Kind::Integer(16) => "short",
            Kind::Integer(32) => "int",
            Kind::Integer(64) => "long",
            Kind::Float(_) => &self.scalar().text,
            _ => return Err(Unsupported::BuiltInOperand(self.to_string()).into()),
        };
        let prefix = if self.is_integer() && sign == Sign::Unsigned { "u" } else { "" };
        Ok(format!("{prefix}{scalar}{}", self.lanes_suffix()))
    }

    pub fn lanes_suffix(&self) -> String {
        if self.lanes() == 1 { String::new() } else { self.lanes().to_string() }
    }
}

/// The body of a struct's type or constant.
pub fn struct_text(members: &[impl Display], packing: Packing) -> impl Display {
    let (open, close) = match packing {
        Packing::Packed => ("<{", "}>"),
        Packing::Aligned => ("{", "}"),
    };
    fmt::from_fn(move |out| write!(out, "{open}{}{close}", crate::output::list(members)))
}
