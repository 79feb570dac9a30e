int pong(int a);
int ping(int a) { return a > 0 ? pong(a - 1) : 0; }  // error: recursion is not allowed
int pong(int a) { return ping(a); }

float4 main(int a : A) : SV_Target { return ping(a); }
