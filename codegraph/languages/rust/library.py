"""What Rust's standard library has."""

from codegraph.languages.kit.table import words

CRATES = words("alloc core proc_macro std test")
# Their arguments are plain expressions.
MACROS = words(
    """assert assert_eq assert_ne dbg debug_assert debug_assert_eq debug_assert_ne eprint eprintln
    format format_args matches panic print println todo unimplemented unreachable vec write
    writeln"""
)
PRELUDE = MACROS | words(
    """AsMut AsRef AsyncFn AsyncFnMut AsyncFnOnce Box Clone Copy Debug Default DoubleEndedIterator
    Drop Eq Err ExactSizeIterator Extend Fn FnMut FnOnce From FromIterator Future Into IntoFuture
    IntoIterator Iterator None Ok Option Ord PartialEq PartialOrd Result Send Sized Some String Sync
    ToOwned ToString TryFrom TryInto Unpin Vec align_of align_of_val bool char drop f32 f64 i128 i16
    i32 i64 i8 isize size_of size_of_val str u128 u16 u32 u64 u8 usize"""
)
# These traits have no members but the common ones.
PLAIN_TRAITS = words(
    """AsMut AsRef Borrow Clone Copy Debug Default Deserialize Display Drop Eq Error From FromStr
    Hash Into Ord PartialEq PartialOrd Send Serialize Sized Sync TryFrom"""
)
COMMON_MEMBERS = words(
    """as_mut as_ref borrow borrow_mut cause clamp clone clone_from clone_into cmp default
    description deserialize eq fmt from from_str ge gt hash into into_iter le lt max min ne
    partial_cmp serialize source to_owned to_string try_from try_into type_id"""
)
IMPLICIT_MEMBERS = COMMON_MEMBERS | words(
    "add deref deref_mut div drop index index_mut mul neg next not poll sub"
)
# A value of such a type has the members of its argument, or yields values of it.
POINTERS = words("Arc Box Cow MutexGuard Pin Rc Ref RefMut RwLockReadGuard RwLockWriteGuard")
CONTAINERS = words("BTreeSet HashSet Option Result Vec VecDeque")
UNWRAPPERS = words("expect unwrap unwrap_or unwrap_or_default unwrap_or_else")
