"""Java's rules for what a name means."""

from codegraph.languages.kit.jvm import JvmRules
from codegraph.languages.values import Value

_MARKERS = ("Cloneable", "java.io.Serializable")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


class JavaRules(JvmRules):
    methods_need_a_call = True
    runtime_packages = _words("java javax jdk sun")
    builtins = _words(
        """AssertionError AutoCloseable Boolean Byte CharSequence Character Class Cloneable
        Comparable Deprecated Double Enum Error Exception Float FunctionalInterface
        IllegalArgumentException IllegalStateException Integer Iterable Long Math Module
        NullPointerException Number Object Override Package Process Record Runnable Runtime
        RuntimeException SafeVarargs Short String StringBuffer StringBuilder SuppressWarnings System
        Thread ThreadLocal Throwable UnsupportedOperationException Void"""
    )
    # With those of every enum.
    universal_members = _words(
        """clone compareTo equals finalize getClass hashCode name notify notifyAll ordinal toString
        valueOf values wait"""
    )
    implicit_members = _words(
        """close compareTo equals hashCode iterator readObject readResolve toString writeObject
        writeReplace"""
    )
    element_methods = _words(
        """get getFirst getLast getOrDefault next orElse orElseGet orElseThrow peek poll pop
        computeIfAbsent"""
    )

    def is_harmless_base(self, external: Value) -> bool:
        return external.name in _MARKERS

    def may_inherit(self, external: Value, name: str) -> bool:
        return external.name not in _MARKERS
