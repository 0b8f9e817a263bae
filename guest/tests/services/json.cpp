// Declares the library's classes, so that the compiler makes their names, and prints a.json as it is after some changes.
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

namespace sce::Json {
enum ValueType { Null, Boolean, Integer, UInteger, Real, Text, List, Table };
struct Value;

struct String {
    String(), String(const char *), String(const String &), ~String();
    const char *c_str() const;
    size_t length() const;
    String &operator+=(const char *);
    void *handle;
};

struct Array {
    Array(), ~Array();
    void push_back(const Value &);
    size_t size() const;
    const Value &back() const;
    void *handle;
};

struct Object {
    Object(), Object(const Object &), ~Object();
    Value &operator[](const String &);
    void *handle;
};

struct Value {
    Value(), Value(bool), Value(int64_t), Value(double), Value(const char *), Value(const Array &), Value(const Value &), ~Value();
    Value &operator=(const Value &);
    void set(uint64_t), set(const Object &);
    ValueType getType() const;
    int count() const;
    const bool &getBoolean() const;
    const int64_t &getInteger() const;
    const double &getReal() const;
    const String &getString() const;
    const Object &getObject() const;
    const Value &operator[](size_t) const, &operator[](const char *) const;
    int serialize(String &);
    uint64_t fields[4];
};

struct Initializer {
    Initializer(), ~Initializer();
    int setGlobalNullAccessCallback(const Value &(*)(ValueType, const Value *, void *), void *);
};

struct Parser {
    static int parse(Value &, const char *, size_t), parse(Value &, const char *path);
};
} // namespace sce::Json

using namespace sce::Json;

static void reading() {
    const char text[] = R"({"name": "Caf\u00e9", "list": [1, -2.5, true, null], "name2": {}})";
    Value root;
    assert(Parser::parse(root, text, sizeof text - 1) == 0 && root.getType() == Table && root.count() == 3);
    assert(!strcmp(root["name"].getString().c_str(), "Café") && root["name"].getString().length() == 5);
    const Value &list = root["list"];
    assert(list[0ul].getInteger() == 1 && list[0ul].getReal() == 1 && list[1].getReal() == -2.5 && list[2].getBoolean());
    assert(list[3].getType() == Null && list[4].getType() == Null && root["absent"]["deeper"].getInteger() == 0);

    // Damaged text leaves the value as it was.
    for (size_t size = 1; size < sizeof text - 1; size++) assert(Parser::parse(root, text, size) == (int)0x80848101);
    static char deep[100000];
    assert(Parser::parse(root, (char *)memset(deep, '[', sizeof deep), sizeof deep) < 0 && root.count() == 3);

    Value fallback(int64_t(7));
    Initializer().setGlobalNullAccessCallback([](ValueType, const Value *, void *it) -> const Value & { return *(Value *)it; }, &fallback);
    assert(root["absent"].getInteger() == 7);
}

extern "C" int main() {
    reading();
    Value root;
    assert(Parser::parse(root, "/app0/a.json") == 0 && Parser::parse(root, "/app0/absent") < 0);
    Object copy(root.getObject());
    Array list;
    list.push_back(Value(true)), list.push_back(Value(0.5)), list.push_back(Value("a \"quoted\"\n"));
    assert(list.size() == 3 && list.back().getType() == Text);
    copy[String("li") += "st"] = Value(list);
    copy["largest"].set(UINT64_MAX);
    root.set(copy);
    String text;
    assert(root.serialize(text) == 0);
    puts(text.c_str());
}
