Unknown broken;                                  // error: unknown type name 'Unknown'
static int uses_broken = broken + 1;
int repeated;
int repeated;                                    // error: redefinition of 'repeated'
int negative[-1];                                // error: an array cannot have a negative size
int varying[repeated];                           // error: expected an integer constant expression
row_major float4 not_a_matrix;                   // error: 'row_major' is not a valid modifier
static extern int both;                          // error: cannot be used together
vector<float, 5> too_wide;                       // error: between 1 and 4
struct Forward;
struct Holder { Forward inside; };               // error: field has incomplete type 'Forward'
struct Wide { uint bits : 33; };                 // error: width must be between 1 and 32
struct Assigns { void operator=(int a) {} };     // error: overloading 'operator=' is not allowed
void gap(int a = 1, int b) {}                    // error: missing default argument on parameter 'b'
int differs();
float differs();                                 // error: only the return type differs
void pointer(int *a) {}                          // error: pointers and references are not supported
template <typename... Many> void variadic() {}   // error: variadic templates
template <typename T> T member(T a) { return a.missing; }  // error: 'int' has no components 'missing'
_Static_assert(sizeof(float3) == 16, "padded");  // error: static assertion failed: padded
void same_names(int a, int a);                   // error: redefinition of 'a'
void twice(int a = 1);
void twice(int a = 1) {}                         // error: default argument is given twice
void open();
static void open() {}                            // error: static declaration follows
int free_standing() const { return 1; }          // error: only a method
struct Again { void f(); void f(); };            // error: cannot be redeclared
struct Sum { int operator+(int a, int b); };     // error: too many parameters
interface Data { int x; };                       // error: cannot have data members
template <float F> struct Real {};               // error: cannot have the type 'float'
template <typename T, typename T> struct Two {}; // error: redefinition of 'T'

void main() { member(repeated); }
template <class T> struct Box {}; Box<int> boxed;
template <> struct Box<int> { int late; };       // error: specialised after it has been used
struct Offered { export void f() {} };           // error: 'export' is not a valid modifier for a method
struct Part { GlobalRootSignature signature; };  // error: only be declared in global scope
void emit(vertices int corners[3]) {}            // error: 'vertices' parameter must be 'out'
void duff(int n) { switch (n) { case 0: do { case 1: n--; } while (n); } }  // error: outside its loops
struct Chain { StructuredBuffer<Chain> next[2]; };  // error: incomplete type 'Chain'
struct Own : struct Own { int a; };              // error: redefinition of 'Own'
template <class T> struct Promised;
struct Promised<int> { int a; };                 // error: needs 'template <>'
struct Spoilt { float a; Missing b; };           // error: unknown type name 'Missing'
static const Spoilt spread = (Spoilt)3, listed = {1, 2};
