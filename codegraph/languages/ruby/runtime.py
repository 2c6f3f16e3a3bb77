"""The names that Ruby and its standard library supply."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


CONSTANTS = words(
    """ARGF ARGV ArgumentError Array Base64 BasicObject Benchmark BigDecimal Binding CGI CSV Class
    Comparable Complex ConditionVariable Data Date DateTime Delegator Digest Dir ENV EOFError ERB
    Encoding Enumerable Enumerator Errno Exception FalseClass Fiber File FileUtils Float Forwardable
    FrozenError GC Gem Hash IO IOError IPAddr IndexError Integer Interrupt JSON Kernel KeyError
    LoadError Logger Marshal MatchData Math Method Module Monitor Mutex NameError Net NilClass
    NoMethodError NotImplementedError Numeric Object ObjectSpace Open3 OpenSSL OpenStruct
    OptionParser Pathname Proc Process Queue Random Range RangeError Rational RbConfig Regexp
    RuntimeError STDERR STDIN STDOUT SecureRandom Set Shellwords Signal SimpleDelegator Singleton
    Socket StandardError StopIteration String StringIO StringScanner Struct Symbol SyntaxError
    SystemExit Tempfile Thread Time Timeout TrueClass TypeError URI Warning YAML Zlib"""
)

KERNEL = words(
    """Array Complex Float Hash Integer Rational String URI abort at_exit binding block_given?
    caller catch eval exec exit exit! fail fork format gets lambda load loop open p pp print printf
    proc putc puts raise rand require require_relative select sleep spawn sprintf srand system test
    throw trap warn"""
)

# With those of every class, and the commonest that ActiveSupport adds.
UNIVERSAL = KERNEL | words(
    """allocate ancestors as_json blank? class class_eval clone const_defined? const_get constants
    define_method display dup enum_for eql? equal? extend freeze frozen? hash include include?
    included inherited initialize initialize_copy inspect instance_eval instance_exec instance_of?
    is_a? itself kind_of? method method_missing methods name new nil? object_id presence present?
    public_send respond_to? send singleton_class subclasses superclass tap then to_enum to_json
    to_param to_query to_s to_yaml try with yield_self"""
)

IMPLICIT = words(
    """coerce const_missing each eql? extended hash included inherited initialize_clone
    initialize_copy initialize_dup inspect method_missing prepended respond_to_missing? to_a to_ary
    to_h to_hash to_proc to_s to_str"""
)

LIBRARIES = words(
    """base64 benchmark bigdecimal bundler cgi coverage csv date delegate digest English erb etc
    fcntl fiber fileutils find forwardable io ipaddr irb json logger monitor net objspace observer
    open-uri open3 openssl optparse ostruct pathname pp prettyprint pstore psych rbconfig readline
    resolv ripper rubygems securerandom set shellwords singleton socket stringio strscan tempfile
    thread time timeout tmpdir tsort uri weakref yaml zlib"""
)
