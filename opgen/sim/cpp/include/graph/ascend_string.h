#pragma once

namespace ge {
class AscendString {
public:
    AscendString(const char* text = "");
    AscendString(const AscendString& other) : AscendString(other.text_) {}
    AscendString& operator=(const AscendString& other);
    ~AscendString();
    const char* GetString() const
    {
        return text_;
    }

private:
    char* text_;
};
} // namespace ge
